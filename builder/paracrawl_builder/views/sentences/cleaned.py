"""`clean`: its inputs are merged and normalised here. Its filters are the pipeline's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.groups import bounds_of, stretches
from paracrawl_builder.core.options import Option, Options, choice, switch, text
from paracrawl_builder.engine import Job, Step, Tally
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.files.arrow import batch_writer
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.rows.filters.faults import DropFaulty
from paracrawl_builder.rows.filters.similarity import EMBED, MinSimilarity
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.sources.bitext.inputs import COLUMNS, describe_inputs, find_inputs
from paracrawl_builder.sources.tmx.units import EMPTY
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.sentences.bifixer import bifixed, find_bifixer
from paracrawl_builder.views.sentences.blocks import PAIR_SCHEMA, PAIRS_FILE, Bitext, Block, grouped, read_blocks
from paracrawl_builder.views.sentences.normalising import NORMALISED, normalised
from paracrawl_builder.views.sentences.view import Sentences, sentence_rows
from paracrawl_builder.views.view import Inputs, Order, Rendering

RECIPES = {
    "default": Options({"drop_junk": True, "deduplicate": True, "language_check": "lenient", "min_similarity": 0.75}),
    "light": Options({"drop_junk": True, "deduplicate": True, "language_check": "lenient"}),
    "alia": Options({"deduplicate": True, "language_check": "lingua", "min_similarity": 0.75}),
}
RECIPE = choice("recipe", list(RECIPES), "default", "sets the normalisation, and the filters that are not given")
BIFIXER = Option("bifixer", text, "bifixer", "the Bifixer program, for the alia recipe", "PROGRAM", keyed=False)
KEEP_REJECTED = switch("keep_rejected", "write dropped rows, with reasons and scores, to OUT/rejected")


def with_recipe(given: Options) -> Options:
    """A threshold that the user has chosen is held to for every pair, unless they say otherwise."""
    options = RECIPES[given[RECIPE]] | given
    if not options[MinSimilarity.option]:
        given.refuse([EMBED], "clean", "it does nothing without min_similarity")
    if given[RECIPE] == "default" and not given.only([MinSimilarity.option, EMBED]).given:
        return options.having(EMBED, "unclear")
    return options


class CleanedSentences(Sentences):
    command = "clean"
    options = (COLUMNS, RECIPE, EMBED, BIFIXER, KEEP_REJECTED, MAX_DAMAGED)

    def __init__(self, files: Sequence[str]) -> None:
        self._files = files

    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        if options[RECIPE] == "alia":
            find_bifixer(options[BIFIXER])
        else:
            options.refuse([BIFIXER], config, "only the alia recipe runs Bifixer")
        return Bitext(find_inputs(list(self._files), config.pair, options[COLUMNS]))

    def arguments(self, config: Config, inputs: Bitext) -> str:
        return f"{describe_inputs(inputs.inputs)} --pair {config.pair}"

    def render(self, order: Order) -> Rendering:
        blocks, unread = read_blocks(order.inputs.inputs, order.pair, order.options[MAX_DAMAGED], order.runner)
        size = sum(block.size for block in blocks)
        bifixer = find_bifixer(order.options[BIFIXER]) if order.options[RECIPE] == "alia" else None
        groups = grouped(blocks, order.runner.budget.tasks(size))
        results = order.runner.map("normalise", [Normalise(group, order.pair, bifixer) for group in groups])
        normal = [
            replace(block, path=done.folder / PAIRS_FILE, number=number)
            for group, done in zip(groups, results, strict=True)
            for number, block in enumerate(group)
        ]
        parts = [CleanedRows(group, order.pair) for group in grouped(normal, order.part_count(size))]
        return Rendering(parts, Tally.sum([unread, *(done.tally for done in results)]), [DropFaulty()])


@dataclass(frozen=True)
class Normalise(Step[None]):
    blocks: list[Block]
    pair: Pair
    bifixer: str | None

    def run(self, job: Job) -> None:
        at_once = job.limit // 8 if self.bifixer else 0  # Bifixer takes a second to start
        with batch_writer(job.folder / PAIRS_FILE, PAIR_SCHEMA) as writer:
            for some in stretches(np.array([block.size for block in self.blocks]), at_once):
                batches = [block.read() for block in self.blocks[some]]
                normal = pa.record_batch(
                    self._normal(pa.concat_batches(batches).columns, job.tally), schema=PAIR_SCHEMA
                )
                for start, end in pairwise(bounds_of(np.array([len(batch) for batch in batches]))):
                    writer.write_batch(normal[start:end])

    def _normal(self, sides: list[pa.Array], tally: Tally) -> list[pa.Array]:
        if not self.bifixer:
            return [normalised(side, tally) for side in sides]
        normal = list(bifixed(self.bifixer, self.pair, *sides))
        for old, new in zip(sides, normal, strict=True):
            tally.count(NORMALISED, "by Bifixer", pc.not_equal(pc.utf8_trim_whitespace(old), new).true_count)
        return normal


@dataclass(frozen=True)
class CleanedRows(Part):
    blocks: list[Block]
    pair: Pair

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        for number, block in enumerate(self.blocks, 1):
            source, target = block.read().columns
            fault = pc.if_else(np.minimum(lengths_of(source), lengths_of(target)) == 0, EMPTY, None)
            yield sentence_rows(source, target, self.pair, input=pa.repeat(block.input, len(source)), fault=fault)
            job.progress(number / len(self.blocks))
