"""OUT: a dataset repository on disk. It holds what its report says, and nothing else in it is ever touched.

A config is replaced in one step, the writing of the report. Before that, its shards are staged in a hidden folder.
Readers take them from there until they have been put in place, which the next run finishes if this one cannot.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from paracrawl_builder.dataset.card import BEGIN, card, split_card
from paracrawl_builder.dataset.entry import REPORT, STAGED, Entry, from_report, merged, to_report
from paracrawl_builder.dataset.report import report_page
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.errors import DamagedFile, InputError, OptionError, logger
from paracrawl_builder.files.commit import claim, committed, link, locked, remove, remove_partials, sync, write_text
from paracrawl_builder.files.records import read_json, read_memo, record_text, write_json
from paracrawl_builder.names import Config, Pair

CARD, PAGE = "README.md", "report.html"
_SPARE_REPORT, _OBSOLETE = ".report.json", "obsolete.json"


@dataclass(frozen=True)
class OutFolder:
    path: Path

    @contextmanager
    def opened(self, store: Path) -> Iterator["OutFolder"]:
        """Holds the lock, having mended the report and finished what a stopped run had committed."""
        claim(self.path, _SPARE_REPORT if (self.path / _SPARE_REPORT).exists() else REPORT, "dataset folder", store)
        with suppress(DamagedFile):
            self.entries()  # someone else's report is refused before anything is written
        with locked(self.path):
            remove_partials(self.path)
            self._mend_report()
            self._put_staged_in_place()
            yield self

    @property
    def scratch(self) -> Path:
        return self.path / ".scratch"

    def entries(self) -> list[Entry]:
        report = read_json(self.path / REPORT)
        return [] if report is None else from_report(report, self.path)

    def require_entries(self) -> list[Entry]:
        if entries := self.entries():
            return entries
        raise InputError(f"{self.path} is not a folder that paracrawl-context has built: it has no {REPORT}")

    def shard(self, entry: Entry, name: str) -> Shard:
        return replace(entry.shard(name), path=str(self.path / name), staged_path=str(self._staging(entry) / name))

    def check(self, entry: Entry) -> None:
        for name in entry.files:
            self.shard(entry, name).check()

    def add(self, new: Sequence[tuple[Entry, Mapping[str, Path]]], overwrite: bool) -> None:
        """Each entry comes with its shards, by their paths in OUT."""
        old = self.entries()
        entries, recorded = merged(old, [entry for entry, _ in new]), {name for each in old for name in each.files}
        split_card(self.card_text())  # one that cannot be added to stops the run while nothing has changed
        for name in {name for _, shards in new for name in shards} - recorded:
            if (self.path / name).exists() and not overwrite:
                raise OptionError(
                    f"{self.path / name} is there already, and no build has recorded it. Move it, or add --overwrite."
                )
        for entry, shards in new:
            with committed(self._staging(entry)) as staging:
                for name, path in shards.items():
                    (staging / name).parent.mkdir(parents=True, exist_ok=True)
                    link(path, staging / name)
                    if any(each not in entries for each in old):  # the old rows must not go before the new are safe
                        sync(staging / name)
                write_json(staging / _OBSOLETE, sorted(recorded - {name for each in entries for name in each.files}))
        self._write_report(entries)
        self._put_staged_in_place()

    def refresh(self, entries: list[Entry]) -> None:
        """Writes the report and the card again, with these entries for those that they replace."""
        self._write_report(merged(self.entries(), entries))
        self._describe(self.entries())

    def keep_rejected(self, pair: Pair, shards: list[Path]) -> None:
        """Instead of those of an earlier run, which would mislead."""
        folder = self.path / "rejected" / str(pair)
        self._write_report(self.entries())  # or a kill would leave a folder that looks like someone else's
        for path in folder.glob("[0-9]" * 5 + ".parquet"):
            path.unlink()
        for number, shard in enumerate(shards):
            with committed(folder / f"{number:05}.parquet") as partial:
                link(shard, partial)

    def _staging(self, entry: Entry) -> Path:
        return self.path / entry.staging

    def _put_staged_in_place(self) -> None:
        entries = self.entries()
        staged = [entry for entry in entries if self._staging(entry).exists()]
        if any(any((self.path / Config.parse(entry.config).folder).glob("*.parquet")) for entry in staged):
            # Plain `datasets` goes by the card, which must not name files while they change.
            self._write_card(entries, {entry.origin.key: entry.staging for entry in staged})
        for entry in staged:
            self._put_in_place(entry)
        if staged:
            self._describe(entries)
        remove(self.path / STAGED)

    def _put_in_place(self, entry: Entry) -> None:
        staging = self._staging(entry)
        outdated = [name for name in entry.files if not self._is_in_place(entry, name)]
        for name in [*(read_memo(staging / _OBSOLETE) or ()), *outdated]:
            (self.path / name).unlink(missing_ok=True)
        remove_partials(self.path / Config.parse(entry.config).folder)
        for name in outdated:
            with suppress(FileNotFoundError), committed(self.path / name) as partial:
                link(staging / name, partial)

    def _is_in_place(self, entry: Entry, name: str) -> bool:
        with suppress(DamagedFile):
            replace(self.shard(entry, name), staged_path=None).check()
            return True
        return False

    def _write_report(self, entries: list[Entry]) -> None:
        text = record_text(to_report(entries), indent=1)
        for name in (REPORT, _SPARE_REPORT):
            write_text(self.path / name, text, durable=True)

    def _mend_report(self) -> None:
        try:
            if read_json(self.path / REPORT) is not None or not (self.path / _SPARE_REPORT).exists():
                return
        except DamagedFile:
            pass
        spare = read_memo(self.path / _SPARE_REPORT)
        if spare is None and BEGIN not in self.card_text():
            raise InputError(
                f"{self.path} holds a {REPORT} that paracrawl-context did not write. Choose another place."
            )
        cure = (
            "has been restored from its copy" if spare else "has no copy, so each config must be built with --overwrite"
        )
        logger.warning(f"{self.path / REPORT} was damaged, and {cure}.")
        self._write_report(from_report(spare, self.path) if spare else [])

    def card_text(self) -> str:
        card = self.path / CARD
        return card.read_text(encoding="utf-8", errors="surrogateescape") if card.exists() else ""

    def _write_card(self, entries: list[Entry], staged: Mapping[str, str]) -> None:
        write_text(self.path / CARD, card(entries, self.card_text(), staged))

    def _describe(self, entries: list[Entry]) -> None:
        self._write_card(entries, staged={})
        write_text(self.path / PAGE, report_page(entries))
