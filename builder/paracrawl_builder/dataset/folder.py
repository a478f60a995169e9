"""OUT: adding rendered configs to a dataset repository without harming what it holds."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from paracrawl_builder import __version__
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.card import card
from paracrawl_builder.dataset.entry import REPORT, Entry, Origin, column_types, from_report, merged, to_report
from paracrawl_builder.dataset.report import report_page
from paracrawl_builder.engine import Tally
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.commit import (
    claim,
    committed,
    link,
    locked,
    read_json,
    remove,
    remove_partials,
    write_json,
)
from paracrawl_builder.files.parquet import read_shard
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.views.registry import sentence_names

CARD, PAGE = "README.md", "report.html"
SAMPLES, SAMPLE_CHARACTERS, SAMPLE_ITEMS = 5, 600, 8


@dataclass(frozen=True)
class OutFolder:
    path: Path

    @contextmanager
    def opened(self, store: Path) -> Iterator["OutFolder"]:
        """Holds the lock. Finished tasks' shards stay after a failure, for the next run, and go after success."""
        claim(self.path, REPORT, "dataset folder", besides=store)
        self.entries()
        with locked(self.path):
            remove_partials(self.path)
            yield self
            remove(self.scratch)

    @property
    def scratch(self) -> Path:
        return self.path / ".scratch"

    def entries(self) -> list[Entry]:
        try:
            report = read_json(self.path / REPORT)
        except ValueError:
            report = {}
        return [] if report is None else from_report(report, self.path)

    def is_whole(self, entry: Entry) -> bool:
        paths = {self.path / name: size for name, size in entry.files.items()}
        return all(path.is_file() and path.stat().st_size == size for path, size in paths.items())

    def current(self, config: Config, origin: Origin) -> Entry | None:
        """The entry that has these rows already, with the command and the licence as they are now."""
        for entry in self.entries():
            if entry.config == str(config) and entry.origin.key == origin.key and self.is_whole(entry):
                now, then = (Options(each.options)[MAX_DAMAGED] for each in (origin, entry.origin))
                is_tolerated = now >= then or not entry.tally.places
                return replace(entry, origin=origin) if is_tolerated else None
        return None

    def refresh(self, entries: list[Entry]) -> None:
        """Also mends the card, if a killed run has recorded its rows but not that."""
        self.describe(merged(self.entries(), entries))

    def keep_rejected(self, pair: Pair, shards: list[Path]) -> None:
        folder = self.path / "rejected" / str(pair)
        remove(folder)  # those of an earlier run would mislead
        if shards:
            with committed(folder) as staged:
                staged.mkdir()
                for number, shard in enumerate(shards):
                    link(shard, staged / f"{number:05}.parquet")

    def add(
        self, config: Config, splits: dict[str, list[Path]], origin: Origin, tally: Tally, tables: dict[str, Any]
    ) -> Entry:
        folder = self.path / config.folder
        names = {
            path: f"{split}-{number:05}-of-{len(paths):05}.parquet"
            for split, paths in splits.items()
            for number, path in enumerate(paths)
        }
        described = {
            split: {
                **_totals(paths),
                "files": {f"{config.folder}/{names[path]}": path.stat().st_size for path in paths},
            }
            for split, paths in splits.items()
        }
        first = next(iter(names))
        columns = column_types(pq.read_schema(first))
        entry = Entry(
            str(config), origin, __version__, columns, described, tally.to_json(), tables, _samples(first, config)
        )
        old = self.entries()
        entries = merged(old, [entry])
        others = [each for each in entries if each is not entry]
        ours = {self.path / name for each in old for name in each.files} - {
            self.path / n for e in others for n in e.files
        }
        strangers = [path for path in folder.glob("*") if path not in ours and not _is_shard(path, splits)]
        if not old:
            self.describe([])  # or a kill would leave folders that the next run takes for someone else's
        with committed(folder) as staged:
            remove_partials(folder.parent)
            staged.mkdir()
            for path in strangers:
                (shutil.copytree if path.is_dir() else link)(path, staged / path.name)
            for path, name in names.items():
                link(path, staged / name)
            # While the files change places, the card does not list them.
            self.describe(others)
        self.describe(entries)
        return entry

    def describe(self, entries: list[Entry]) -> None:
        earlier = {entry.config for entry in self.entries()}
        old_card = (self.path / CARD).read_text(encoding="utf-8") if (self.path / CARD).exists() else ""
        pages = {CARD: card(entries, old_card, earlier), PAGE: report_page(entries)}
        write_json(self.path / REPORT, to_report(entries), indent=1)
        for name, text in pages.items():
            with committed(self.path / name) as partial:
                partial.write_text(text, encoding="utf-8")

    def require_entries(self) -> list[Entry]:
        if entries := self.entries():
            return entries
        raise InputError(f"{self.path} is not a folder that paracrawl-context has built: it has no {REPORT}")


def _totals(shards: list[Path]) -> dict[str, int]:
    rows = size = 0
    for about in map(pq.read_metadata, shards):
        rows += about.num_rows
        size += sum(about.row_group(number).total_byte_size for number in range(about.num_row_groups))
    return {"rows": rows, "bytes": size}


def _is_shard(path: Path, splits: dict[str, list[Path]]) -> bool:
    """Left by a run that was killed before it could record them; the card's pattern would take them for rows."""
    return any(path.match(f"{split}-*-of-*.parquet") for split in splits)


def _samples(shard: Path, config: Config) -> list[dict[str, Any]]:
    """Only the text that the report shows: a URL is not masked."""
    columns = [*sentence_names(config), *(f"{language}_context" for language in config.pair.languages)]

    def shortened(value: Any, name: str) -> Any:
        if isinstance(value, list):
            return [shortened(each, name) for each in value[:SAMPLE_ITEMS]]
        if isinstance(value, str) and len(value) > SAMPLE_CHARACTERS:
            return "…" + value[-SAMPLE_CHARACTERS:] if name.endswith("_context") else value[:SAMPLE_CHARACTERS] + "…"
        return value

    rows = next(read_shard(shard)).slice(0, SAMPLES).to_pylist()
    return [{name: shortened(value, name) for name, value in row.items() if name in columns} for row in rows]
