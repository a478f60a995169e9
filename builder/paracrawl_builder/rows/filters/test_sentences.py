"""Training rows that hold a test sentence, whatever its quotes, spacing and line breaks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of, numbers_of, values_of
from paracrawl_builder.core.groups import owners_of
from paracrawl_builder.core.options import list_files
from paracrawl_builder.core.text.fold import fold
from paracrawl_builder.core.text.phrases import Phrases
from paracrawl_builder.core.text.tokens import as_text
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.lines import text_lines
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import LINE_BREAK, SEPARATOR, SIDES
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage
from paracrawl_builder.sources.testsets.formats import TEXT_READERS, contrastive_examples, format_of
from paracrawl_builder.store.pair.held_out import TRAIN

# "Yes." is part of half the web. A sentence of fewer bytes counts only where it is a whole sentence or line.
SHORT = 20


@dataclass(frozen=True)
class _Tests:
    long: Phrases
    short: list[bytes]

    def occur_in(self, texts: pa.Array) -> np.ndarray:
        texts = pc.replace_substring(as_text(texts, "\n").fill_null(""), LINE_BREAK, "\n")
        found = self.long.occur_in(fold(values_of(texts)).texts()[: len(texts)])
        if self.short:
            split = pc.split_pattern(pc.replace_substring(texts, SEPARATOR, "\n"), "\n")
            lines, owners = split.flatten(), owners_of(lengths_of(split))
            may_be_short = np.flatnonzero(lengths_of(lines) < 3 * SHORT)  # folding shortens
            folded = pa.array(fold(values_of(lines.take(may_be_short))).texts()[: len(may_be_short)], pa.binary())
            found[owners[may_be_short[numbers_of(pc.is_in(folded, pa.array(self.short)))]]] = True
        return found


@dataclass(frozen=True)
class ExcludeTests(Stage):
    files: tuple[Source, ...]
    option = list_files("exclude_tests", "drop training rows that hold a sentence of this test set")
    reason: ClassVar = "holds a test sentence"

    @classmethod
    def of(cls, value: tuple[str, ...], request: Request) -> Stage:
        return cls(tuple(map(Source.at, value)))

    @property
    def depends_on(self) -> Any:
        tests = _tests(self.files)
        return tests.long, [each.hex() for each in tests.short]

    def apply(self, rows: Rows) -> Rows:
        names = [f"{side}{suffix}" for side in SIDES for suffix in ("", "_context", "_following")]
        found = np.any([_tests(self.files).occur_in(rows[name]) for name in names if name in rows], axis=0)
        return rows.without(found & (rows.splits == TRAIN), self.reason)


@lru_cache(maxsize=2)
def _tests(sources: tuple[Source, ...]) -> _Tests:
    folded = set()
    for source in sources:
        sentences = [sentence.encode(errors="ignore") for sentence in _sentences(source) if sentence.strip()]
        if not sentences:
            raise InputError(f"{source.location} holds no test sentences")
        folded |= set(fold(sentences).texts()) - {b""}
    long = [each for each in folded if len(each) >= SHORT]
    return _Tests(Phrases(long), sorted(folded.difference(long)))


def _sentences(source: Source) -> Iterator[str]:
    kind = format_of(source)
    if kind == "json":
        yield from (each[name] for each in contrastive_examples(source) for name in ("src segment", "ref segment"))
    elif kind == "lines":
        yield from (field for line in text_lines(source) for field in line.split("\t")[-2:])
    else:
        yield from (sentence for text in TEXT_READERS[kind](source) for sentence in text.segments.values())
