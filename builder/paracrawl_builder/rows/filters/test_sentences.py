"""Training rows that hold a test sentence, whatever its case, quotes, spacing, line breaks and final stop."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_hexdigest

from paracrawl_builder.core.arrays import lengths_of, values_of
from paracrawl_builder.core.groups import owners_of
from paracrawl_builder.core.options import list_files
from paracrawl_builder.core.text.fold import fold
from paracrawl_builder.core.text.phrases import Phrases
from paracrawl_builder.core.text.tokens import as_lists, as_text
from paracrawl_builder.names import LINE_BREAK, SIDES
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage
from paracrawl_builder.sources.testsets.segments import segments_in
from paracrawl_builder.store.pair.held_out import TRAIN

# "Yes." is part of half the web. A sentence of fewer bytes counts only where it is a whole sentence or line.
SHORT = 16
LEAST_REMNANT = 20  # bytes that must be left of a sentence which the window has cut into
_SENTENCE_END = re.compile(r"""(?<=[.!?…؟।])["'”’»«“)\]]*\s+|(?<=[。！？])[」』”）]*""")
_ENDS = r"""^['(\[「『]+|[.!?:;…。！？؟।'")\]」』]+$"""
_FEWEST_LETTERS = 3  # of a part of a segment: "Mr." and "1." are no sentences


@dataclass(frozen=True)
class ExcludeTests(Stage):
    sentences: frozenset[bytes]  # folded, and without their final stops
    count: int  # of the sentences that were read
    version = 2
    option = list_files("exclude_tests", "drop training rows that hold a sentence of this test set, or built folder")
    reason: ClassVar = "holds a test sentence"

    @classmethod
    def of(cls, value: tuple[str, ...], request: Request) -> Stage:
        segments = {segment.encode(errors="ignore").decode() for location in value for segment in segments_in(location)}
        split = [[part for part in _SENTENCE_END.split(segment) if part.strip()] for segment in segments]
        parts = {part for each in split for part in each if sum(map(str.isalpha, part)) >= _FEWEST_LETTERS}
        return cls(frozenset(_bare(pa.array(segments | parts))) - {b""}, sum(map(len, split)))

    @property
    def depends_on(self) -> Any:
        return xxh3_128_hexdigest(b"\n".join(sorted(self.sentences)))

    def remark(self, lost: Counter[str]) -> str:
        return f"Test sentences read: {self.count:,}. Rows that they removed: {lost[self.reason]:,}."

    def apply(self, rows: Rows) -> Rows:
        finder, found = _finder(self.sentences), np.zeros(len(rows), bool)
        for side in SIDES:
            found |= finder.whole_in(as_text(rows[side], "\n"))[0]
            for name, end in ((f"{side}_context", _START), (f"{side}_following", _END)):
                if name in rows:
                    lists = as_lists(rows[name])
                    is_whole, folded = finder.whole_in(lists.flatten())
                    found[owners_of(lengths_of(lists))[is_whole | finder.cut_at(end, folded)]] = True
        return rows.without(found & (rows.splits == TRAIN), self.reason)


_START, _END = 1, -1  # of a text, as the direction in which it is read from there


class _Finder:
    def __init__(self, sentences: frozenset[bytes]) -> None:
        self._long = [each for each in sentences if len(each) >= SHORT]
        self._short = sentences.difference(self._long)
        self._whole, self._longest = Phrases(self._long), max(map(len, sentences), default=0)
        self._by_far_end = cache(self._grouped_by_far_end)

    def whole_in(self, texts: pa.Array) -> tuple[np.ndarray, list[bytes]]:
        """And the texts, folded."""
        texts = pc.replace_substring(texts.fill_null(""), LINE_BREAK, "\n")
        folded = fold(values_of(texts), caseless=True).texts()[: len(texts)]
        found = self._whole.occur_in(folded)
        if self._short:
            split = pc.split_pattern(texts, "\n")
            lines, owners = split.flatten(), owners_of(lengths_of(split))
            may_be_short = np.flatnonzero(lengths_of(lines) < 3 * SHORT)  # folding shortens
            found[owners[may_be_short[[line in self._short for line in _bare(lines.take(may_be_short))]]]] = True
        return found, folded

    def cut_at(self, end: int, folded: list[bytes]) -> np.ndarray:
        """Whether a text begins with the end of a sentence or, read backwards, ends with the beginning of one."""
        far_ends, sentences = self._by_far_end(end)
        edges = [text[::end][: self._longest] for text in folded]
        found = np.zeros(len(folded), bool)
        for text, phrase in zip(*(each.tolist() for each in far_ends.hits(edges, whole_words=False)), strict=True):
            far_end = sentences[phrase][0][-LEAST_REMNANT:]
            remnant = edges[text][: edges[text].index(far_end) + LEAST_REMNANT]
            found[text] |= any(sentence.endswith(remnant) for sentence in sentences[phrase])
        return found

    def _grouped_by_far_end(self, end: int) -> tuple[Phrases, list[list[bytes]]]:
        groups = defaultdict(list)
        for sentence in (each for each in self._long if len(each) >= LEAST_REMNANT):
            groups[sentence[::end][-LEAST_REMNANT:]].append(sentence[::end])
        return Phrases(list(groups)), list(groups.values())


@lru_cache(maxsize=2)
def _finder(sentences: frozenset[bytes]) -> _Finder:
    return _Finder(sentences)


def _bare(texts: pa.Array) -> list[bytes]:
    folded = pa.array(fold(values_of(texts), caseless=True).texts()[: len(texts)], pa.string())
    return values_of(pc.replace_substring_regex(folded, _ENDS, ""))
