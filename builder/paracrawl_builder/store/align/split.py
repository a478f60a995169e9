"""Pages as sentences. A line break always ends one, except inside a known match, which is one sentence as it is."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, lengths_of, numbers_of, positions_of, slices_of, strings_from
from paracrawl_builder.core.text.characters import MARGIN, Kind, kinds_at
from paracrawl_builder.core.text.edges import before_closer
from paracrawl_builder.languages import short_code
from paracrawl_builder.store.align.stems import Stems

_MAY_HAVE_SEVERAL = r"[.!?…。！？．｡।॥؟۔։።។៕။།].*[\pL\pN]|[\p{Thai}\p{Lao}] [\p{Thai}\p{Lao}]"
_THAI_BREAK = re.compile("(?<=[\u0e00-\u0eff] )(?=[\u0e00-\u0eff])")  # Thai and Lao end a sentence with a space
_LONGEST_LINE = 20_000  # characters that the splitter sees at once: its time grows with their square


class Ending:
    """How a sentence ends: one of the four marks, and any of the two flags."""

    STOP, COLON, COMMA, NO_MARK = range(4)
    MARKS = 4
    OF_LINE, BEFORE_LOWER_CASE = 4, 8
    COUNT = 16


class Matches(NamedTuple):
    """Ascending ranges of bytes within pages, which do not overlap."""

    page: np.ndarray
    start: np.ndarray
    end: np.ndarray


@dataclass(frozen=True)
class Sentences:
    """Those of one side of some page pairs, in order."""

    pages: pa.Array
    texts: pa.Array
    page: np.ndarray
    start: np.ndarray  # in bytes of the page
    end: np.ndarray
    line: np.ndarray
    last_line: np.ndarray
    ending: np.ndarray
    matched: np.ndarray  # the numbers of those that are the known matches
    page_bounds: np.ndarray

    @classmethod
    def of(cls, pages: pa.Array, matches: Matches, language: str) -> "Sentences":
        data, bounds = bytes_of(pages)
        breaks = positions_of("\n", data)
        known_start, known_end = bounds[matches.page] + matches.start, bounds[matches.page] + matches.end
        line_bounds = np.union1d(bounds, breaks + 1)
        cuts = np.append(line_bounds, _cuts_within(strings_from(data, line_bounds), line_bounds, language))
        is_in_match = np.searchsorted(known_start, cuts) > np.searchsorted(known_end, cuts, "right")
        cuts = np.unique(np.concatenate([cuts[~is_in_match], known_start, known_end]))
        start, end = _trimmed(strings_from(data, cuts), cuts)
        is_kept = end > start
        matched = np.searchsorted(cuts[:-1][is_kept], known_start)
        start, end = start[is_kept], end[is_kept]
        page = np.searchsorted(bounds, start, "right") - 1
        line, last_line = (
            np.searchsorted(breaks, each) - np.searchsorted(breaks, bounds)[page] for each in (start, end)
        )
        texts, ends_line = slices_of(data, start, end), np.ones(len(start), bool)
        ends_line[:-1] = (line[1:] > last_line[:-1]) | (page[1:] > page[:-1])
        ending = _marks(data, end) + Ending.OF_LINE * ends_line
        ending[:-1] += Ending.BEFORE_LOWER_CASE * numbers_of(pc.utf8_is_lower(pc.utf8_slice_codeunits(texts, 0, 1)))[1:]
        page_bounds = np.searchsorted(page, np.arange(len(pages) + 1))
        return cls(
            pages, texts, page, start - bounds[page], end - bounds[page], line, last_line, ending, matched, page_bounds
        )

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def lengths(self) -> np.ndarray:
        """In characters."""
        return numbers_of(pc.utf8_length(self.texts)).astype(np.int64)

    @cached_property
    def stems(self) -> Stems:
        return Stems.of(self.texts)

    @property
    def reach(self) -> np.ndarray:
        """Their ends, with all but one byte of the whitespace that follows: more than that would pass for a gap."""
        return np.maximum(self.end, np.where(np.roll(self.page, -1) == self.page, np.roll(self.start, -1) - 1, 0))

    def joined(self, first: np.ndarray, end: np.ndarray) -> pa.Array:
        """The text of these ascending ranges of sentences, with one space for any whitespace."""
        data, bounds = bytes_of(self.pages)
        texts = slices_of(
            data, bounds[self.page[first]] + self.start[first], bounds[self.page[first]] + self.end[end - 1]
        )
        is_untidy = pc.match_substring_regex(texts, r"[\t-\r\x{85}\x{2028}\x{2029}]|  ")
        tidied = [" ".join(text.split()) for text in texts.filter(is_untidy).to_pylist()]
        return pc.replace_with_mask(texts, is_untidy, pa.array(tidied, pa.string())) if tidied else texts


def _cuts_within(lines: pa.Array, bounds: np.ndarray, language: str) -> np.ndarray:
    from sentencex import segment  # here, since few builds need it

    rows = np.flatnonzero(numbers_of(pc.match_substring_regex(lines, _MAY_HAVE_SEVERAL)))
    code, cuts = short_code(language), list[int]()
    for origin, line in zip(bounds[rows].tolist(), lines.take(rows).to_pylist(), strict=True):
        pieces = [
            each for n in range(0, len(line), _LONGEST_LINE) for each in segment(code, line[n : n + _LONGEST_LINE])
        ]
        if code in ("th", "lo"):
            pieces = [each for piece in pieces for each in _THAI_BREAK.split(piece)]
        if len(pieces) > 1 and "".join(pieces) == line:
            ends = accumulate(len(piece.encode()) for piece in pieces)
            # A stop without a space after it is part of a name, as in `ScriptForge.FileSystem`.
            cuts += (origin + end for end, piece in zip(ends, pieces, strict=True) if piece[-1:] not in ".?!")
    return np.array(cuts, np.int64)


def _trimmed(pieces: pa.Array, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    without_start, without_end = pc.utf8_ltrim_whitespace(pieces), pc.utf8_rtrim_whitespace(pieces)
    return cuts[1:] - lengths_of(without_start), cuts[:-1] + lengths_of(without_end)


def _marks(data: memoryview, end: np.ndarray) -> np.ndarray:
    text = np.pad(np.frombuffer(data, np.uint8), MARGIN)
    last = before_closer(text, MARGIN + end - 1)
    last -= text[last] == ord(" ")  # as French has it before a closing quote
    marks = [np.isin(text[last], list(b":;")), text[last] == ord(","), kinds_at(text, last) == Kind.STOP]
    return np.select(marks, [Ending.COLON, Ending.COMMA, Ending.STOP], Ending.NO_MARK)
