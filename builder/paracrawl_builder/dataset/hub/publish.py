"""Uploading OUT: data first and the card last, so that the card never names a file that is not there."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.hf_api import RepoFile

from paracrawl_builder.core.groups import stretches
from paracrawl_builder.dataset.card import card, split_card
from paracrawl_builder.dataset.entry import REPORT, Entry, from_report, merged, to_report
from paracrawl_builder.dataset.folder import CARD, PAGE, OutFolder
from paracrawl_builder.dataset.hub.client import Unreachable, hub_call, status_of
from paracrawl_builder.dataset.hub.files import files_in
from paracrawl_builder.dataset.replacing import described
from paracrawl_builder.dataset.report import report_page
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.commit import locked
from paracrawl_builder.files.records import parsed_record, record_text
from paracrawl_builder.names import Config

# What a kill can cost. The Hub also limits the commits an hour, so they are not smaller.
COMMIT_FILES, COMMIT_BYTES = 50, 10 << 30
_DATA_SUFFIXES = (".parquet", ".arrow", ".csv", ".tsv", ".jsonl", ".gz")


@dataclass(frozen=True)
class _Remote:
    exists: bool
    is_private: bool
    files: dict[str, RepoFile]
    card: str
    entries: list[Entry]
    commit: str | None


def publish_folder(
    out: Path, repo: str, public: bool = False, dry_run: bool = False, token: str | None = None
) -> Iterator[str]:
    """Yields a line for each thing that it does or, in a dry run, would do."""
    folder, api = OutFolder(out), HfApi(token=token)
    folder.require_entries()
    try:
        with locked(out):
            yield from _publish(folder, api, repo, public, dry_run)
    except Unreachable as error:
        raise Unreachable(f"{error} Run the same command again to go on.") from error


def _publish(folder: OutFolder, api: HfApi, repo: str, public: bool, dry_run: bool) -> Iterator[str]:
    entries = folder.require_entries()
    for entry in entries:
        folder.check(entry)
    if "/" not in repo:
        raise OptionError(f"name the repository with its owner, such as user/{repo}")
    try:
        remote = _look(api, repo)
    except Unreachable as error:
        if not dry_run:
            raise
        yield f"{error} This is what a new repository would get."
        remote = _Remote(False, True, {}, "", [], None)
    if remote.exists and not remote.is_private and not public:
        raise OptionError(
            f"{repo} is public, so this would publish the data to everyone. Add --public if you mean that."
        )
    pages = _pages(folder, entries, remote, repo)
    files = {name: size for entry in entries for name, size in entry.files.items()}
    paths = {name: Path(folder.shard(entry, name).local_path) for entry in entries for name in entry.files}
    uploads = [name for name in files if not _is_same(paths[name], remote.files.get(name))]
    staying = merged(remote.entries, entries)
    replaced = [
        old
        for old in remote.entries
        if old not in staying and any(old.files.keys() - files.keys() or old.files.keys() & uploads)
    ]
    yield from (f"{'would replace' if dry_run else 'replacing'} {described(old)}" for old in replaced)
    upload, delete = ("would upload", "would delete") if dry_run else ("uploaded", "deleted")
    if not remote.exists and not dry_run:
        hub_call(repo, lambda: api.create_repo(repo, repo_type="dataset", private=not public, exist_ok=True))
    stale = _stale(entries, remote)

    def commit(operations: list[Any], message: str, parent: str | None = None) -> None:
        if not dry_run:
            call = partial(api.create_commit, repo, commit_message=message, repo_type="dataset", parent_commit=parent)
            hub_call(repo, lambda: call([make() for make in operations]))

    def adding(name: str) -> Any:
        return partial(CommitOperationAdd, name, paths[name])

    # A config that is there already must not be seen half replaced: its files change in the last commit.
    live = {Config.parse(e.config).folder for e in entries if e.config in _listed_configs(remote.card)}
    last = [name for name in uploads if name.rpartition("/")[0] in live]
    early = [name for name in uploads if name.rpartition("/")[0] not in live]
    weights = np.array([max(files[name], COMMIT_BYTES // COMMIT_FILES) for name in early], np.int64)
    for part in stretches(weights, COMMIT_BYTES):
        commit([adding(name) for name in early[part]], "Add data files")
        yield from (f"{upload} {name} ({files[name]:,} bytes)" for name in early[part])
    if early and not dry_run:
        remote = _look(api, repo)
        pages = _pages(folder, entries, remote, repo)
    changed = {name: text for name, text in pages.items() if not _is_same(text, remote.files.get(name))}
    if operations := [
        *map(adding, last),
        *(partial(CommitOperationDelete, name) for name in stale),
        *(partial(CommitOperationAdd, name, text) for name, text in changed.items()),
    ]:
        # With its parent named, it fails instead of overwriting a card that someone has changed meanwhile.
        commit(operations, f"Publish {', '.join(sorted({entry.config for entry in entries}))}"[:200], remote.commit)
    yield from (f"{upload} {name} ({files[name]:,} bytes)" for name in last)
    yield from (f"{delete} {name}" for name in stale)
    yield from (f"{upload} {name}" for name in changed)
    is_private = remote.is_private if remote.exists else not public
    note = "; change that in its settings" if is_private and public else ""
    yield f"{len(files) - len(uploads):,} of {len(files):,} data files were there already."
    yield f"{repo} {'would be' if dry_run else 'is'} {'private' if is_private else 'public'}{note}."


def _look(api: HfApi, repo: str) -> _Remote:
    def look() -> _Remote:
        try:
            info = api.dataset_info(repo)
        except Exception as error:
            if status_of(error) not in (401, 404):
                raise
            return _Remote(False, True, {}, "", [], None)
        files = files_in(api, repo, info.sha)
        with TemporaryDirectory() as cache:
            fetch = partial(api.hf_hub_download, repo, repo_type="dataset", revision=info.sha, cache_dir=cache)
            texts = {name: Path(fetch(name)).read_text(encoding="utf-8") for name in (CARD, REPORT) if name in files}
        entries = from_report(parsed_record(texts[REPORT], f"{repo}/{REPORT}"), repo) if REPORT in texts else []
        return _Remote(True, bool(info.private), files, texts.get(CARD, ""), entries, info.sha)

    return hub_call(repo, look)


def _listed_configs(text: str) -> set[str]:
    return {each.get("config_name") for each in split_card(text)[0].get("configs") or ()}


def _pages(folder: OutFolder, entries: list[Entry], remote: _Remote, repo: str) -> dict[str, bytes]:
    ours = {Config.parse(entry.config).folder for entry in entries}
    data = [n for n in remote.files if n.endswith(_DATA_SUFFIXES) and n.rpartition("/")[0] not in ours]
    if data and not _listed_configs(remote.card):
        raise InputError(
            f"{repo} holds data ({data[0]}) that its card names in no config, and listing ours would hide it. "
            "Name it under `configs:` in that card, or publish to another repository."
        )
    if data and not any(name.endswith(".parquet") for name in data):
        raise InputError(
            f"{repo} holds data that is not Parquet ({data[0]}), and `datasets` reads all configs of a repository "
            "in one format. Publish to another repository."
        )
    everything = merged(remote.entries, entries)
    old = remote.card or (folder.path / CARD).read_text(encoding="utf-8")
    texts = {
        REPORT: record_text(to_report(everything), indent=1),
        PAGE: report_page(everything),
        CARD: card(everything, old, staged={}),
    }
    return {name: text.encode() for name, text in texts.items()}


def _stale(entries: list[Entry], remote: _Remote) -> list[str]:
    """Shards of the same configs and splits that this build does not have."""
    kept = {name for entry in merged(remote.entries, entries) for name in entry.files}
    prefixes = tuple(f"{Config.parse(entry.config).folder}/{split}-" for entry in entries for split in entry.splits)
    earlier = {name for entry in remote.entries for name in entry.files}
    shards = (
        name for name in remote.files if name in earlier or (name.startswith(prefixes) and name.endswith(".parquet"))
    )
    return sorted(set(shards) - kept)


def _is_same(content: Path | bytes, remote: RepoFile | None) -> bool:
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    if remote is None or remote.size != size:
        return False
    if remote.lfs:
        return CommitOperationAdd("file", content).upload_info.sha256.hex() == remote.lfs.sha256
    data = content if isinstance(content, bytes) else content.read_bytes()
    return hashlib.sha1(b"blob %d\0%s" % (size, data)).hexdigest() == remote.blob_id
