"""What a seeded sample says of finished rows: how much of them each option would act on, and how they are spread."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, is_list, lengths_of, numbers_of
from paracrawl_builder.core.groups import powers_of_two
from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.core.text.tokens import Tokens, as_lists
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.rows.filters.junk import DropJunk, are_long_copies
from paracrawl_builder.rows.filters.needs.stage import Needs
from paracrawl_builder.rows.shaping.boilerplate.stage import DropBoilerplate
from paracrawl_builder.rows.shaping.foreign_lines.stage import DropForeignLines
from paracrawl_builder.rows.shaping.line_dropping import LineDropping
from paracrawl_builder.rows.shaping.runs import CutIntoRuns, opens_stretch
from paracrawl_builder.sources.langid.leads import columns_of

SCORES = {"bicleaner": "Bicleaner scores", "alignment_score": "Alignment scores"}
_SCORE_BARS = 10
_CONTEXT_ROWS = 128  # of the sample. Their contexts have ten thousand lines.


class Share(NamedTuple):
    what: str
    part: int
    whole: int
    option: str


def survey_of(sample: pa.RecordBatch, names: Mapping[str, str], pair: Pair) -> dict[str, Any]:
    """`names` has the sample's columns by their neutral names."""
    columns = {neutral: sample[name] for neutral, name in names.items() if name in sample.schema.names}
    columns |= {name: sample[name] for name in (*SCORES, "gap") if name in sample.schema.names}
    fewer = {name: column[:_CONTEXT_ROWS] for name, column in columns.items()}
    shares = [*_context_shares(fewer, pair), *_sentence_shares(columns, pair)]
    return {
        "rows": len(sample),
        "shares": [list(share) for share in shares if share.whole],
        "charts": [[title, bars] for title, bars in _charts(columns, pair) if bars],
    }


def _flat(column: pa.Array) -> pa.Array:
    return column.flatten() if is_list(column) else column


def _context_shares(columns: dict[str, pa.Array], pair: Pair) -> Iterator[Share]:
    """By their bytes, of one context a row."""
    for side, language in zip(SIDES, pair.languages, strict=True):
        if f"{side}_context" not in columns:
            continue
        contexts = as_lists(columns[f"{side}_context"])
        has_any = lengths_of(contexts) > 0
        lines = ContextLines.of(pc.list_element(contexts.filter(has_any), 0))
        start, end = lines.ranges
        sizes = end - start
        stages: dict[str, LineDropping] = {"is boilerplate": DropBoilerplate(True)}
        stages |= {"is foreign": DropForeignLines(pair)} if columns_of(language) else {}
        for what, stage in stages.items() if has_any.any() else ():
            stays = stage.staying(lines, language, columns[side].filter(has_any))
            dropped = int(sizes[~stays].sum())
            yield Share(f"of {language} context {what}", dropped, int(sizes.sum()), stage.option.flag)


def _sentence_shares(columns: dict[str, pa.Array], pair: Pair) -> Iterator[Share]:
    source, target = (_flat(columns[side]) for side in SIDES)
    copies = int(are_long_copies(source, target).sum())
    yield Share("of pairs are untranslated", copies, len(source), DropJunk.option.flag)
    for kind, what in () if Needs.why_not(pair) else (("pronoun", "a pronoun"), ("formality", "“you”")):
        needing = int(Needs((kind,), pair).are_met(source, target).sum())
        yield Share(f"of pairs need context for {what}", needing, len(source), f"{Needs.option.flag} {kind}")
    if "gap" in columns:
        gaps = int(numbers_of(columns["gap"].flatten()).sum())
        yield Share("of pairs follow a gap", gaps, len(source), f"--fill-gaps or {CutIntoRuns.option.flag}")


def _charts(columns: dict[str, pa.Array], pair: Pair) -> Iterator[tuple[str, list[list[Any]]]]:
    for name, title in (("source", "Tokens in a sentence"), ("source_context", "Tokens in a context")):
        if name in columns:
            data, bounds = bytes_of(_flat(as_lists(columns[name]) if name.endswith("context") else columns[name]))
            yield f"{title}, up to", _by_size(Tokens(data, pair.source).count(bounds[:-1], bounds[1:]))
    if is_list(columns["source"]):
        yield "Sentences in a row, up to", _by_size(lengths_of(columns["source"]))
    if "gap" in columns:
        opens = opens_stretch(columns["gap"])
        yield "Sentences between gaps, up to", _by_size(np.diff(np.flatnonzero(opens), append=len(opens)))
    for name in (name for name in SCORES if name in columns):
        scores = numbers_of(_flat(columns[name]).drop_null())
        counts, edges = np.histogram(scores, _SCORE_BARS, (0, 1))
        bars = [[f"{edge:.1f}", int(count)] for edge, count in zip(edges, counts, strict=False)]
        yield f"{SCORES[name]}, from", bars if counts.any() else []


def _by_size(sizes: np.ndarray) -> list[list[Any]]:
    """Up to each power of two."""
    return [[f"{2**power:,}", int(count)] for power, count in enumerate(np.bincount(powers_of_two(sizes)))]
