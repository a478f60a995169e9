"""Two paragraphs (lines of two pages) are parallel if their sentences align only with each other, and in order."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import fingerprints, hashes_of, lengths_of, lists_of, numbers_in
from paracrawl_builder.core.groups import Groups, is_among, owners_of, run_bounds
from paracrawl_builder.core.text.tokens import as_text
from paracrawl_builder.engine import Tally
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import ROWS
from paracrawl_builder.store.pair.sentences import ALIGNMENT_SCORE, SENTENCE_PAIRS, both_sides

REPEATED = "repeated"


def parallel_paragraphs(sentences: pa.RecordBatch, tally: Tally) -> pa.RecordBatch:
    """From whole page pairs: a row for each pair of paragraphs, with the `fingerprints` of its text."""
    key = sentences["key"].to_numpy()
    start, end, line, last_line = (both_sides(sentences, name) for name in ("start", "end", "line", "last_line"))
    rules: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
        "crosses a paragraph break": lambda rows, side: line[side, rows] != last_line[side, rows],
        "its paragraph aligns with several": lambda rows, side: _has_rival(
            key[rows], line[side, rows], line[1 - side, rows]
        ),
        "not one to one": lambda rows, side: _overlaps(key[rows], start[side, rows], end[side, rows]),
        "its paragraph is out of order": lambda rows, side: _goes_back(key[rows], line[0, rows], start[side, rows]),
    }
    rows = Groups(key, by=[start[0], start[1]]).order
    for reason, breaks_rule in rules.items():
        lost = breaks_rule(rows, 0) | breaks_rule(rows, 1)
        tally.count(SENTENCE_PAIRS, reason, lost.sum())
        rows = rows[~lost]

    bounds = run_bounds(key[rows], line[0, rows])
    lists = {"source": "source", "target": "target", "bicleaner": "score"}
    lists |= {"unit_id": "id", ALIGNMENT_SCORE: ALIGNMENT_SCORE} if ALIGNMENT_SCORE in sentences.schema.names else {}
    present = {name: origin for name, origin in lists.items() if origin in sentences.schema.names}
    columns = {name: lists_of(sentences[origin].take(rows), np.diff(bounds)) for name, origin in present.items()}
    columns |= {
        f"{side}_{name}": sentences[f"{side}_{name}"].take(rows[bounds[:-1]])
        for name in ("url", "line")
        for side in SIDES
    }
    return pa.record_batch(fingerprints(*(as_text(columns[side], "\n") for side in SIDES)) | columns)


def in_hash_order(paragraphs: pa.RecordBatch, keep_repeated: bool, tally: Tally) -> pa.RecordBatch:
    """An order that depends on nothing but the rows themselves. Of equal ones, only the first may stay."""
    ties = [*(hashes_of(paragraphs[f"{side}_url"]) for side in SIDES[::-1]), *both_sides(paragraphs, "line")[::-1]]
    equal = Groups(*numbers_in(paragraphs, "key", "check"), by=ties)
    kept = paragraphs.take(equal.order if keep_repeated else equal.firsts)
    tally.count((ROWS, "paragraphs"), REPEATED, len(paragraphs) - len(kept))
    tally.count(SENTENCE_PAIRS, REPEATED, lengths_of(paragraphs["source"]).sum() - lengths_of(kept["source"]).sum())
    return kept


def _has_rival(key: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether the sentences of a sentence's paragraph go to more than one paragraph of the other page."""
    paragraphs = Groups(key, own)
    return paragraphs.spread(paragraphs.reduce(np.minimum, other) != paragraphs.reduce(np.maximum, other))


def _goes_back(key: np.ndarray, line: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Of sentences in the source's order: whether any of their paragraph starts before the one that it follows."""
    paragraph = owners_of(np.diff(run_bounds(key, line)))
    return is_among(paragraph, paragraph[1:][(np.diff(start) < 0) & (np.diff(paragraph) == 0)])


def _overlaps(key: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Whether a sentence shares text with another of its page pair."""
    pages = Groups(key, by=[start])
    order, page = pages.order, owners_of(pages.sizes) << 32  # so that positions ascend from page to page
    first, last = page + start[order], page + end[order]
    found = np.zeros(len(key), bool)
    found[order[1:]] = first[1:] < np.maximum.accumulate(last)[:-1]
    found[order[:-1]] |= first[1:] < last[:-1]
    return found
