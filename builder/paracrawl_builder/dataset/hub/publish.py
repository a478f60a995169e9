"""Uploading OUT so that at every commit the card and the report name only files that are there, and of one build.

New configs go first, and the card last. A config is replaced in that last commit if it fits in one. Otherwise its
shards go to a hidden folder, the card is turned to that, they are put in their places, and the card is turned back.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paracrawl_builder.dataset.card import card, split_card
from paracrawl_builder.dataset.entry import REPORT, STAGED, Entry, merged, to_report
from paracrawl_builder.dataset.folder import CARD, PAGE, OutFolder
from paracrawl_builder.dataset.hub.quota import quota_line
from paracrawl_builder.dataset.hub.repository import COMMIT_FILES, Changes, Repository, State, in_commits, size_of
from paracrawl_builder.dataset.replacing import described
from paracrawl_builder.dataset.report import report_page
from paracrawl_builder.errors import InputError, OptionError, Unreachable, logger
from paracrawl_builder.files.commit import locked
from paracrawl_builder.files.disk import shown_size
from paracrawl_builder.files.records import record_text
from paracrawl_builder.names import Config

_DATA_SUFFIXES = (".parquet", ".arrow", ".csv", ".tsv", ".jsonl", ".gz")


@dataclass(frozen=True)
class Published:
    """Of a dry run, what would have happened."""

    repo: str
    url: str
    is_private: bool
    uploaded: list[str]  # paths in the repository
    deleted: list[str]
    size: int  # bytes of the data files that were not there yet
    unchanged: int  # data files that were


def publish_folder(out: Path, repo: str, public: bool, dry_run: bool, token: str | None) -> Published:
    """Logs each thing that it does or, in a dry run, would do."""
    folder = OutFolder(out)
    folder.require_entries()
    if "/" not in repo:
        raise OptionError(f"name the repository with its owner, such as user/{repo}")
    try:
        with locked(out):
            return _Publication(folder, folder.require_entries(), Repository(repo, token), dry_run).run(public)
    except Unreachable as error:
        raise Unreachable(f"{error} Run the same command again to go on.") from error


@dataclass(frozen=True)
class _Publication:
    folder: OutFolder
    entries: list[Entry]
    repository: Repository
    is_dry_run: bool
    committed: dict[str, Path | bytes | None] = field(default_factory=dict)

    def run(self, public: bool) -> Published:
        for entry in self.entries:
            self.folder.check(entry)
        repo, is_reachable = self.repository.name, True
        try:
            state = self.repository.state(is_brief=True)
        except Unreachable as error:
            if not self.is_dry_run:
                raise
            logger.info(f"{error} This is what a new repository would get.")
            state, is_reachable = State(), False
        if not state.is_private and not public:
            raise OptionError(
                f"{repo} is public, so this would publish the data to everyone. Add --public if you mean that."
            )
        _refuse_hiding_other_data(self.entries, state, repo)
        pages = self._pages(state)
        if is_reachable:
            self.repository.validate_card(pages[CARD])

        shards, is_private = self._shards(self.entries), state.is_private if state.commit else not public
        uploads = self.repository.still_to_do(shards, state.files)
        size = sum(map(size_of, uploads.values()))
        logger.info(f"{len(uploads):,} data files to upload, of {shown_size(size)}.")
        if is_private and size:
            logger.info(quota_line(self.repository, state, size, is_reachable))
        self._replaced(state, uploads)
        if not state.commit and not self.is_dry_run:
            self.repository.create(is_private)
        self._write(state, uploads)
        logger.info(f"{len(shards) - len(uploads):,} of {len(shards):,} data files were there already.")
        note = "; change that in its settings" if is_private and public else ""
        logger.info(f"{repo} {'would be' if self.is_dry_run else 'is'} {'private' if is_private else 'public'}{note}.")
        deleted = [name for name, content in self.committed.items() if content is None]
        uploaded = [name for name, content in self.committed.items() if content is not None]
        url = f"{self.repository.api.endpoint}/datasets/{repo}"
        return Published(repo, url, is_private, uploaded, deleted, size, len(shards) - len(uploads))

    def _replaced(self, state: State, uploads: Changes) -> None:
        staying, names = merged(state.entries, self.entries), self._shards(self.entries).keys()
        for old in state.entries:
            if old not in staying and (old.files.keys() - names or old.files.keys() & uploads.keys()):
                logger.info(f"{'would replace' if self.is_dry_run else 'replacing'} {described(old)}")

    def _write(self, state: State, uploads: Changes) -> None:
        listed = _listed_configs(state.card)
        changed = [entry for entry in self.entries if entry.files.keys() & uploads.keys()]
        # Readers go by these files, unless an earlier run has turned the card to their copies.
        in_use = [entry for entry in changed if entry.config in listed and entry.staging not in state.card]
        last = {name: uploads[name] for entry in in_use for name in entry.files if name in uploads}
        stale: Changes = dict.fromkeys(_stale(self.entries, state))
        self._in_commits({name: uploads[name] for name in uploads if name not in last}, "Add data files")
        if len(last) + len(stale) > COMMIT_FILES:
            copies = {f"{e.staging}/{name}": path for e in in_use for name, path in self._shards([e]).items()}
            if copies:
                self._in_commits(self.repository.still_to_do(copies, state.files), "Stage data files")
                self._with_pages({}, state, staged=in_use)
            self._in_commits(last, "Put data files in place")
            self._with_pages({}, state)
            self._in_commits(stale, "Remove replaced data files")
        else:
            self._with_pages({**last, **stale}, state)
        folders = tuple(f"/{Config.parse(entry.config).folder}/" for entry in self.entries)
        state = self._current(state)
        copies_left = (name for name in state.files if name.startswith(STAGED) and any(f in name for f in folders))
        unused = (name for name in copies_left if "/".join(name.split("/")[:2]) not in state.card)
        self._in_commits(dict.fromkeys(unused), "Remove staged data files")

    def _current(self, first: State) -> State:
        return first if self.is_dry_run else self.repository.state()

    def _in_commits(self, changes: Changes, message: str) -> None:
        for some in in_commits(changes):
            self._commit(some, message)

    def _with_pages(self, changes: Changes, first: State, staged: Sequence[Entry] = ()) -> None:
        """One commit, with the card and the reports as they must be now."""
        if staged and self.is_dry_run:
            return
        state = self._current(first)
        message = f"Publish {', '.join(sorted({entry.config for entry in self.entries}))}"[:200]
        if changes := self.repository.still_to_do({**changes, **self._pages(state, staged)}, state.files):
            self._commit(changes, message, state.commit)

    def _commit(self, changes: Changes, message: str, parent: str | None = None) -> None:
        if not self.is_dry_run:
            self.repository.commit(changes, message, parent)
        self.committed.update(changes)
        upload, delete = ("would upload", "would delete") if self.is_dry_run else ("uploaded", "deleted")
        for name, content in changes.items():
            size = f" ({size_of(content):,} bytes)" if isinstance(content, Path) else ""
            logger.info(f"{delete if content is None else upload} {name}{size}")

    def _shards(self, entries: Sequence[Entry]) -> dict[str, Path]:
        return {name: Path(self.folder.shard(entry, name).local_path) for entry in entries for name in entry.files}

    def _pages(self, state: State, staged: Sequence[Entry] = ()) -> dict[str, bytes]:
        everything = merged(state.entries, self.entries)
        # Someone else's replacement may have stopped halfway.
        others = [entry for entry in everything if entry not in self.entries and entry.staging in state.card]
        folders = {entry.origin.key: entry.staging for entry in (*staged, *others)}
        texts = {
            REPORT: record_text(to_report(everything), indent=1),
            PAGE: report_page(everything),
            CARD: card(everything, state.card or self.folder.card_text(), folders),
        }
        return {name: text.encode(errors="replace") for name, text in texts.items()}


def _listed_configs(text: str) -> set[str]:
    return {each.get("config_name") for each in split_card(text)[0].get("configs") or ()}


def _refuse_hiding_other_data(entries: list[Entry], state: State, repo: str) -> None:
    ours = {Config.parse(entry.config).folder for entry in entries}
    visible = (name for name in state.files if not name.startswith("."))
    data = [name for name in visible if name.endswith(_DATA_SUFFIXES) and name.rpartition("/")[0] not in ours]
    if data and not _listed_configs(state.card):
        raise InputError(
            f"{repo} holds data ({data[0]}) that its card names in no config, and listing ours would hide it. "
            "Name it under `configs:` in that card, or publish to another repository."
        )
    if data and not any(name.endswith(".parquet") for name in data):
        raise InputError(
            f"{repo} holds data that is not Parquet ({data[0]}), and `datasets` reads all configs of a repository "
            "in one format. Publish to another repository."
        )


def _stale(entries: list[Entry], state: State) -> list[str]:
    """Shards of the same configs and splits that this build does not have."""
    kept = {name for entry in merged(state.entries, entries) for name in entry.files}
    prefixes = tuple(f"{Config.parse(entry.config).folder}/{split}-" for entry in entries for split in entry.splits)
    earlier = {name for entry in state.entries for name in entry.files}
    shards = (
        name for name in state.files if name in earlier or (name.startswith(prefixes) and name.endswith(".parquet"))
    )
    return sorted(set(shards) - kept)
