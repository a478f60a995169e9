"""Parallel paragraphs, by the rules of the paragraph paper and in its order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import regrouped
from paracrawl_builder.core.options import Option, Options, share, switch
from paracrawl_builder.core.text.tokens import as_text, words
from paracrawl_builder.engine import Job, KeyRange, Runs, Step, Tally, key_ranges
from paracrawl_builder.engine.shuffle import SORTED_AT_ONCE
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.filters.language import LANGUAGE_CHECK, LanguageCheck
from paracrawl_builder.rows.filters.length import MinSentences, MinWords
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Stage
from paracrawl_builder.sources.benchmark import BenchmarkFiles
from paracrawl_builder.sources.langid.leads import WRONG_LANGUAGE
from paracrawl_builder.store.align.filling import FILL_GAPS
from paracrawl_builder.store.pair.held_out import PARAGRAPH_SENTENCES, PARAGRAPH_WORDS
from paracrawl_builder.store.pair.sentences import ALIGNMENT_SCORE, page_pairs
from paracrawl_builder.views.page_pair_view import PagePairView
from paracrawl_builder.views.paragraphs.extract import in_hash_order, parallel_paragraphs
from paracrawl_builder.views.paragraphs.tables import paper_tables
from paracrawl_builder.views.view import NUMBER, REAL, TEXT, Order, Rendering, for_each_side

KEEP_REPEATED = switch("keep_repeated", "keep paragraph pairs that have occurred before")
KEEP_WRONG_LANGUAGE = switch("keep_wrong_language", "keep sentences that seem to be in another language")
MAX_OVERLAP = Option("max_overlap", share, 0.5, "drop paragraphs whose two sides share more of their words", "SHARE")


class Paragraphs(PagePairView):
    name = "paragraphs"
    about = (
        "parallel paragraphs, as lists of aligned sentences, by the rules of "
        '"Exploring Paracrawl for Document-level Neural Machine Translation"'
    )
    options = (*PagePairView.options, KEEP_REPEATED, KEEP_WRONG_LANGUAGE, MAX_OVERLAP)
    default_split = "page"

    def columns(self, options: Options) -> pa.Schema:
        sentences = [(side, pa.list_(TEXT)) for side in SIDES]
        of_links = [("unit_id", pa.list_(TEXT)), (ALIGNMENT_SCORE, pa.list_(REAL))] if options[FILL_GAPS] else []
        return pa.schema([*sentences, *for_each_side("url", TEXT), *for_each_side("line", NUMBER), *of_links])

    def spare_columns(self, inputs: Any) -> Sequence[pa.Field]:
        return [] if isinstance(inputs, BenchmarkFiles) else [pa.field("bicleaner", pa.list_(REAL))]

    def made(self, options: Options) -> Options:
        defaults = {MinSentences.option: PARAGRAPH_SENTENCES, MinWords.option: PARAGRAPH_WORDS}
        made = Options({each.name: min(least, options.given.get(each.name, least)) for each, least in defaults.items()})
        is_checked = not options[KEEP_WRONG_LANGUAGE] and options[LANGUAGE_CHECK] != "off"
        return made.having(LANGUAGE_CHECK, "lenient") if is_checked else made

    def render(self, order: Order) -> Rendering:
        sentences, keep_repeated = self.all_sentences(order), order.options[KEEP_REPEATED]
        ranges = key_ranges(order.runner.budget.tasks(sentences.runs.size))
        steps = [ExtractParagraphs(sentences.runs, keys, keep_repeated) for keys in ranges]
        extracted = order.runner.map("extract paragraphs", steps)
        paragraphs, checks_language = Runs.of(extracted), LANGUAGE_CHECK in order.made
        ranges = key_ranges(order.part_count(paragraphs.size, is_slow=checks_language))

        least = order.made.given[MinSentences.option.name]
        rules: list[Stage] = [MinSentences(least)]
        if checks_language:
            rules += [LanguageCheck((), order.pair), MinSentences(least, WRONG_LANGUAGE)]
        if least_words := order.made[MinWords.option]:
            rules.append(MinWords(least_words))
        if order.options[MAX_OVERLAP] < 1:
            rules.append(MaxOverlap(order.options[MAX_OVERLAP]))
        return Rendering(
            [ParagraphRows(paragraphs, keys, keep_repeated) for keys in ranges],
            Tally.sum([sentences.tally, *(done.tally for done in extracted)]),
            [*rules, *self.hold_out(order)],
        )

    def tables(self, shards: Mapping[str, list[Path]], tally: Tally, order: Order) -> dict[str, Any]:
        return paper_tables(shards, tally, order.pair, order.runner)


@dataclass(frozen=True)
class ExtractParagraphs(Step[None]):
    sentences: Runs
    keys: KeyRange
    keep_repeated: bool

    def run(self, job: Job) -> None:
        found = (parallel_paragraphs(batch, job.tally) for batch in page_pairs(self.sentences, self.keys, job))
        with job.runs(share=2) as runs:
            for batch in regrouped(found, min(job.limit // 2, SORTED_AT_ONCE)):
                # Here already, so that a paragraph that stands on millions of pages does not reach one part so often.
                runs.add(in_hash_order(batch, self.keep_repeated, job.tally))


@dataclass(frozen=True)
class ParagraphRows(Part):
    paragraphs: Runs
    keys: KeyRange
    keep_repeated: bool

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        for batch in self.paragraphs.read(self.keys, min(job.limit, SORTED_AT_ONCE) // 4, ordered=False):
            yield in_hash_order(batch, self.keep_repeated, job.tally)


@dataclass(frozen=True)
class MaxOverlap(Stage):
    most: float

    def apply(self, rows: Rows) -> Rows:
        source, target = (as_text(rows[side], " ").to_pylist() for side in SIDES)
        return rows.without(np.array(list(map(_overlap, source, target))) > self.most, "too much overlap")


def _overlap(source: str, target: str) -> float:
    """The share of the shorter side's words that the other side has too, whatever their case."""
    source_words, target_words = Counter(words(source.casefold())), Counter(words(target.casefold()))
    return (source_words & target_words).total() / max(min(source_words.total(), target_words.total()), 1)
