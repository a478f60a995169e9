"""An input with the same bytes is the same input, wherever it lies now.

A file is identified by its path and times when a store first sees it, and its checksum is taken while it is read.
A file that is new by its path or times is compared with those of its size, and takes the identity of its equal.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.checksums import checksum_of
from paracrawl_builder.files.commit import is_read_only
from paracrawl_builder.files.records import read_memo, write_json
from paracrawl_builder.files.source import Source, Stamp

# A file of at most this size is read just for its checksum. A larger one is not if its new path or rights explain
# why it looks new, and only a scan that reads all of it takes its checksum.
QUICKLY_READ = 1 << 30
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class _Sighting:
    identity: str  # that the file first had
    label: str
    stamp: Stamp


class KnownInputs:
    def __init__(self, folder: Path) -> None:
        self._folder, self._memo = folder, folder / "sightings.json"
        self._sightings = self._saved_sightings()  # by the identity that the file has by its path and times
        self._sources: list[Source] = []

    def recognised(self, inputs: _Value) -> _Value:
        """The same inputs, with each local file under the identity that the store knows it by."""
        return with_sources(inputs, lambda source: self._recognised(source) if source.first_label is None else source)

    def remember(self) -> None:
        write_json(self._memo, msgspec.to_builtins(self._saved_sightings() | self._sightings))

    def complete(self) -> None:
        """Takes the checksums that the run has not."""
        for source in self._sources:
            if source.record and not read_memo(source.record):
                source.record.unlink(missing_ok=True)
                with suppress(FileNotFoundError, InputError):  # it has gone or changed since
                    if source.size <= QUICKLY_READ:
                        checksum = checksum_of(Path(source.location))
                        source.check_unchanged()
                        source.leave_record(checksum)

    def _saved_sightings(self) -> dict[str, _Sighting]:
        return msgspec.convert(read_memo(self._memo) or {}, dict[str, _Sighting])

    def _recognised(self, source: Source) -> Source:
        if not (stamp := source.stamp):
            return source
        known = self._sightings.get(source.identity) or self._moved(stamp) or self._copied(source, stamp)
        self._sightings[source.identity] = first = (
            replace(known, stamp=stamp) if known else _Sighting(source.identity, source.label, stamp)
        )
        record = self._folder / f"{source.size}-{first.identity}.json"
        is_needed = not is_read_only(self._folder.parent) and not read_memo(record)
        self._sources.append(
            replace(source, identity=first.identity, first_label=first.label, record=record if is_needed else None)
        )
        return self._sources[-1]

    def _moved(self, stamp: Stamp) -> _Sighting | None:
        if stamp.size <= QUICKLY_READ:
            return None
        same_file = [each for each in self._sightings.values() if each.stamp[:3] == stamp[:3]]  # inode, size and time
        return same_file[-1] if same_file and same_file[-1].stamp != stamp else None

    def _copied(self, source: Source, stamp: Stamp) -> _Sighting | None:
        records = filter(None, map(read_memo, self._records_by_size.get(source.size, ())))
        equal = [record for record in records if record["checksum_of_input"] == checksum_of(Path(source.location))]
        best = min(equal, key=lambda record: record["label"] != source.label, default=None)
        return best and _Sighting(best["identity"], best["label"], stamp)

    @cached_property
    def _records_by_size(self) -> dict[int, list[Path]]:
        records = defaultdict(list)
        for path in sorted(self._folder.glob("[0-9]*-*.json")):
            records[int(path.name.partition("-")[0])].append(path)
        return records


def sources_in(value: Any) -> list[Source]:
    found = []

    def note(source: Source) -> Source:
        found.append(source)
        return source

    with_sources(value, note)
    return found


def with_sources(value: Any, change: Callable[[Source], Source]) -> Any:
    """A copy of dataclasses, lists and tuples, with every Source in them changed."""
    if isinstance(value, Source):
        return change(value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: with_sources(getattr(value, each.name), change) for each in fields(value)})
    return type(value)(with_sources(each, change) for each in value) if type(value) in (list, tuple) else value
