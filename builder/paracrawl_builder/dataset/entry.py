"""What OUT records of one run: `report.json` is a list of these, and the card and the HTML report are made from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from paracrawl_builder.core.keys import digest
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import InputError

REPORT_FORMAT = 2
REPORT, STAGED = "report.json", ".staged"


@dataclass(frozen=True)
class Origin:
    """How rows came about. Nothing in it names a path of this machine, because it is published."""

    kind: str  # the command: build, clean, pivot or testset
    key: str  # of the inputs and options
    command: str
    licence: str | None
    options: dict[str, Any] = field(default_factory=dict)  # the limits that the rows keep
    inputs: list[str] | None = None  # see `View.input_names`; None in format 1


@dataclass(frozen=True)
class Entry:
    config: str
    origin: Origin
    version: str
    columns: dict[str, str]  # a type such as "string", or "list of string"
    splits: dict[str, dict[str, Any]]  # "rows", "bytes" uncompressed; by path: "files", "checksums", "file_rows"
    counts: dict[str, Any]
    tables: dict[str, Any]
    samples: list[dict[str, Any]]
    survey: dict[str, Any] = field(default_factory=dict)  # see `survey_of`; format 1 has none

    @property
    def tally(self) -> Tally:
        return Tally.from_json(self.counts)

    @property
    def files(self) -> dict[str, int]:
        return {path: size for split in self.splits.values() for path, size in split["files"].items()}

    @property
    def rows(self) -> dict[str, int]:
        return {name: split["rows"] for name, split in self.splits.items()}

    @property
    def checksums(self) -> dict[str, str]:
        """Of the shards' footers. Format 1 has none."""
        return {path: each for split in self.splits.values() for path, each in split.get("checksums", {}).items()}

    @property
    def staging(self) -> str:
        """The folder of the dataset under which its shards lie while they replace others."""
        return f"{STAGED}/{digest(self.checksums or self.files)}"

    def shard(self, name: str) -> Shard:
        """With its path in the dataset."""
        (about,) = (about for about in self.splits.values() if name in about["files"])
        checksum, rows = (about.get(key, {}).get(name) for key in ("checksums", "file_rows"))
        return Shard(name, about["files"][name], checksum, rows)

    def is_replaced_by(self, config: str, kind: str, splits: Iterable[str]) -> bool:
        """A test set and the training rows of one config stand side by side; a rebuild replaces its forerunner."""
        rebuilt = self.origin.kind == kind != "testset"
        return self.config == config and (rebuilt or bool(self.splits.keys() & splits))


def column_types(schema: pa.Schema) -> dict[str, str]:
    def name(kind: pa.DataType) -> str:
        if pa.types.is_list(kind):
            return f"list of {name(kind.value_type)}"
        return {"float": "float32", "double": "float64"}.get(str(kind), str(kind))

    return {each.name: name(each.type) for each in schema}


def to_report(entries: list[Entry]) -> dict[str, Any]:
    records = [vars(entry) | {"origin": vars(entry.origin)} for entry in entries]  # `asdict` would copy every count
    return {"made_by": "paracrawl-context", "format": REPORT_FORMAT, "entries": records}


def from_report(report: Any, where: object) -> list[Entry]:
    if not isinstance(report, dict) or report.get("made_by") != "paracrawl-context":
        raise InputError(f"{where} holds a {REPORT} that paracrawl-context did not write. Choose another place.")
    if report["format"] > REPORT_FORMAT:
        raise InputError(f"{where} has format {report['format']}; this release reads {REPORT_FORMAT}. Upgrade it.")
    return [Entry(**{**entry, "origin": Origin(**entry["origin"])}) for entry in report["entries"]]


def merged(old: list[Entry], new: list[Entry]) -> list[Entry]:
    kept = [
        entry
        for entry in old
        if not any(entry.is_replaced_by(each.config, each.origin.kind, each.splits) for each in new)
    ]
    for entry in kept:
        for each in new:
            if entry.config == each.config and entry.columns != each.columns:
                raise InputError(
                    f"{entry.config} is there already with other columns, in the split {', '.join(entry.splits)}. "
                    "All splits of a config need the same columns: write to another folder."
                )
    return sorted(kept + new, key=lambda entry: (entry.config, sorted(entry.splits)))
