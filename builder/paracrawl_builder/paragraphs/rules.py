"""The paper's cleaning of paragraphs, rule by rule and in its order."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import hashes_of, lists_of, numbers_of, ranks_within, with_columns
from paracrawl_builder.filters.language import LanguageCheck
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.names import Pair
from paracrawl_builder.options.documents import Paragraphs
from paracrawl_builder.output.shards import ROWS
from paracrawl_builder.paragraphs.extract import SENTENCE_PAIRS
from paracrawl_builder.tasks.tally import Tally

PARAGRAPHS = (ROWS, "paragraphs")
REPEATED, FEW_SENTENCES, FEW_WORDS, OVERLAP = "repeated", "too few sentences", "too few words", "too much overlap"
CLEANING = (LanguageCheck.reason, FEW_WORDS, OVERLAP)  # what the paper's Table 2 calls cleaning

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_HAS_UNSPACED, _WORD = re.compile(f"[{_UNSPACED}]"), re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")


def words(text: str) -> list[str]:
    """What whitespace separates. In scripts that use none, every character."""
    return text.split() if text.isascii() or not _HAS_UNSPACED.search(text) else _WORD.findall(text)


def overlap(source: list[str], target: list[str]) -> float:
    """The share of the shorter side's words that the other side has too, whatever their case."""
    common = Counter(map(str.casefold, source)) & Counter(map(str.casefold, target))
    return common.total() / max(min(len(source), len(target)), 1)


def _keep(batch: pa.RecordBatch, keep: np.ndarray, reason: str, tally: Tally) -> pa.RecordBatch:
    tally.count(PARAGRAPHS, reason, (~keep).sum())
    tally.count(SENTENCE_PAIRS, reason, _lengths(batch)[~keep].sum())
    return batch.filter(keep)


def _lengths(batch: pa.RecordBatch) -> np.ndarray:
    return numbers_of(pc.list_value_length(batch["source"]))


def without_repeats(batch: pa.RecordBatch, rules: Paragraphs, tally: Tally) -> pa.RecordBatch:
    """Also puts the rows in an order that depends on nothing but themselves."""
    ties = [batch[f"{side}_line"].to_numpy() for side in SIDES] + [hashes_of(batch[f"{side}_url"]) for side in SIDES]
    batch = batch.take(np.lexsort((*ties, batch["check"].to_numpy(), batch["key"].to_numpy())))
    first = ranks_within(batch["key"].to_numpy(), batch["check"].to_numpy()) == 0
    return batch if rules.keep_repeated else _keep(batch, first, REPEATED, tally)


def cleaned(batch: pa.RecordBatch, pair: Pair, rules: Paragraphs, tally: Tally) -> pa.RecordBatch:
    batch = without_repeats(batch, rules, tally)
    batch = _keep(batch, _lengths(batch) >= rules.min_sentences, FEW_SENTENCES, tally)
    if not rules.keep_wrong_language:
        check = LanguageCheck(pair)
        right = check.accepts(check.score(*(batch[side].flatten().to_pylist() for side in SIDES)))
        tally.count(SENTENCE_PAIRS, check.reason, (~right).sum())
        counts = np.bincount(np.repeat(np.arange(batch.num_rows), _lengths(batch))[right], minlength=batch.num_rows)
        batch = with_columns(batch, **{side: lists_of(batch[side].flatten().filter(right), counts) for side in SIDES})
        batch = _keep(batch, counts >= rules.min_sentences, check.reason, tally)
    if rules.min_words or rules.max_overlap < 1:
        verdicts = np.zeros(batch.num_rows, np.int8)
        for row, texts in enumerate(
            zip(*(pc.binary_join(batch[side], " ").to_pylist() for side in SIDES), strict=True)
        ):
            source, target = map(words, texts)
            short = min(len(source), len(target)) < rules.min_words
            verdicts[row] = 1 if short else 2 * (overlap(source, target) > rules.max_overlap)
        batch = _keep(_keep(batch, verdicts != 1, FEW_WORDS, tally), verdicts[verdicts != 1] == 0, OVERLAP, tally)
    return batch
