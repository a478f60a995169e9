"""Finding rows that hold a test sentence, whatever its quotes, spacing and line breaks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.batches import numbers_of, values_of
from paracrawl_builder.files.lines import text_lines
from paracrawl_builder.files.source import Source
from paracrawl_builder.match.fold import fold
from paracrawl_builder.names import LINE_BREAK, SEPARATOR
from paracrawl_builder.shape.phrases import Phrases
from paracrawl_builder.testsets.formats import READERS, contrastive_examples, format_of

HOLDS_TEST_SENTENCE = "filtered: holds a test sentence"
# "Yes." is part of half the web. A sentence of fewer bytes counts only where it is a whole sentence or line.
SHORT = 20


@dataclass(frozen=True)
class Tests:
    long: Phrases
    short: frozenset[bytes]


def load_tests(locations: tuple[str, ...]) -> Tests:
    return _tests(tuple(map(Source.at, locations)))


@lru_cache(maxsize=2)
def _tests(sources: tuple[Source, ...]) -> Tests:
    folded = set()
    for source in sources:
        sentences = [sentence.encode(errors="ignore") for sentence in _sentences(source) if sentence.strip()]
        if not sentences:
            raise InputError(f"{source.location} holds no test sentences")
        folded |= set(fold(sentences).texts()) - {b""}
    return Tests(Phrases(each for each in folded if len(each) >= SHORT), frozenset(s for s in folded if len(s) < SHORT))


def _sentences(source: Source) -> Iterator[str]:
    kind = format_of(source)
    if kind == "json":
        yield from (each[name] for each in contrastive_examples(source) for name in ("src segment", "ref segment"))
    elif kind == "lines":
        yield from (field for line in text_lines(source) for field in line.split("\t")[-2:])
    else:
        yield from (s for text in READERS[kind](source) for s in text.segments.values())


def holds_test_sentence(batch: pa.RecordBatch, locations: tuple[str, ...]) -> np.ndarray:
    tests, found = load_tests(locations), np.zeros(batch.num_rows, bool)
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if name.endswith(("_context", "_following", "_sentence")) or (len(name) == 3 and name != "gap"):
            joined = pc.binary_join(column, f" {LINE_BREAK} ") if pa.types.is_list(column.type) else column
            texts = pc.replace_substring(joined.fill_null(""), LINE_BREAK, "\n")
            found |= tests.long.occur_in(fold(values_of(texts)).texts())
            if tests.short:
                lines = pc.split_pattern(pc.replace_substring(texts, SEPARATOR, "\n"), "\n")
                short = numbers_of(pc.binary_length(lines.flatten())) < 3 * SHORT
                rows, folded = (
                    numbers_of(pc.list_parent_indices(lines))[short],
                    values_of(lines.flatten().filter(short)),
                )
                found[rows[[each in tests.short for each in fold(folded).texts()[: len(rows)]]]] = True
    return found
