"""Two files whose lines are parallel, side by side or in an OPUS zip."""

import os
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.delimited import NOT_UTF8
from paracrawl_builder.files.lines import MAX_LINE, Lines, read_lines
from paracrawl_builder.files.source import Source, stem_and_suffix
from paracrawl_builder.languages import language_code
from paracrawl_builder.names import DOCUMENT
from paracrawl_builder.sources.bitext.reading import Reading, Sides, is_filled

_NO_LINES, _MARKER = pa.array([], pa.string()), pa.array([DOCUMENT])


@dataclass(frozen=True, kw_only=True)
class _Member(Source):
    archive: Source
    member: str

    def open_raw(self) -> Any:
        return zipfile.ZipFile(self.archive.open_raw()).open(self.member)

    def check_unchanged(self, opened: IO[bytes] | None = None) -> None:
        self.archive.check_unchanged()


def read_zip(reading: Reading) -> Iterator[Sides]:
    archive = reading.file
    try:
        with archive.open_raw() as raw:
            names = [name for name in zipfile.ZipFile(raw).namelist() if not name.startswith("__MACOSX")]
    except zipfile.BadZipFile as error:
        raise InputError(f"{archive.location} is a damaged or cut-off zip file ({error})") from error
    by_stem: dict[str, dict[str | None, Source]] = defaultdict(dict)
    for name in names:
        stem, suffix = stem_and_suffix(name)
        member = _Member(f"{archive.location}/{name}", os.path.basename(name), 0, "", archive=archive, member=name)
        by_stem[stem][language_code(suffix)] = member
    pairs = []
    for members in by_stem.values():
        if chosen := reading.pair.sides_among(list(members), archive.location):
            pairs.append([list(members.values())[number] for number in chosen])
    if not pairs:
        raise InputError(f"{archive.location} holds no Moses files of {reading.pair}. It has {', '.join(names[:6])}")
    for files in pairs:
        yield from _read_parallel(reading, files)


def read_moses(reading: Reading) -> Iterator[Sides]:
    return _read_parallel(reading, reading.input.files)


def _read_parallel(reading: Reading, files: Sequence[Source]) -> Iterator[Sides]:
    streams = [map(_strings, read_lines(file)) for file in files]
    held, done = [next(stream, _NO_LINES) for stream in streams], 0
    documents = 0
    while count := min(map(len, held)):
        sides = [lines[:count] for lines in held]
        usable = np.ones(count, bool)
        for file, side in zip(files, sides, strict=True):
            is_broken = usable & numbers_of(side.is_null())
            reading.lose(NOT_UTF8, done + np.flatnonzero(is_broken), file)
            usable &= ~is_broken
        markers = np.stack([numbers_of(pc.is_in(pc.ascii_trim_whitespace(side), _MARKER)) for side in sides])
        is_marker = markers.all(axis=0)
        reading.skip("document marker", is_marker.sum())
        if reading.with_places:
            _check_markers(markers, done, files)
            numbers = pa.array(documents + np.cumsum(is_marker)).cast(pa.string())
            sides.append(pc.binary_join_element_wise(reading.input.name, numbers, "#"))
            documents += int(is_marker.sum())
        yield [side.filter(usable & ~is_marker) for side in sides]
        held = [lines[count:] or next(stream, _NO_LINES) for lines, stream in zip(held, streams, strict=True)]
        done += count
    for side in (0, 1):
        if any(is_filled(lines).any() for lines in chain([held[side]], streams[side])):  # editors leave empty ones
            longer, shorter = files[side].location, files[1 - side].location
            raise InputError(f"{shorter} ends after {done:,} lines but {longer} goes on: they are not parallel")


def _check_markers(markers: np.ndarray, done: int, files: Sequence[Source]) -> None:
    """`markers` says for each side which lines are one, from line `done` on."""
    if not done and not markers[0, 0]:
        raise InputError(
            f"{files[0].location} does not begin with {DOCUMENT}, so it has no documents. It is for `clean`."
        )
    for line in np.flatnonzero(markers[0] != markers[1])[:1]:
        raise InputError(
            f"{files[0].location} and {files[1].location} are not parallel: "
            f"in line {done + line + 1:,}, only one of them has {DOCUMENT}"
        )


def _strings(lines: Lines) -> pa.Array:
    """A line that is too long stays so, and is counted as a segment that is."""
    return pa.array(["x" * MAX_LINE]) if lines.too_long else lines.strings()
