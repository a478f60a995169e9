"""The text of paired pages, brought to their pairs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of, numbers_in, take_or_null
from paracrawl_builder.core.groups import run_bounds, stretches
from paracrawl_builder.engine import Job, KeyRange, Runner, Runs, Step, key_ranges
from paracrawl_builder.engine.run_writer import RunWriter
from paracrawl_builder.names import SIDES
from paracrawl_builder.store.pages import PageStep, group_parts
from paracrawl_builder.store.pair.sentences import AlignedSentences, PageTexts, page_pairs

ALIGNED_PAGES = ("page pairs to be aligned",)  # the ledger
LARGEST_PAGE = 8_000_000  # bytes
_COPIED_AT_ONCE = 4 << 20


def texts_of(sentences: AlignedSentences, runner: Runner) -> PageTexts:
    """From the store."""
    ranges = key_ranges(runner.budget.tasks(sentences.runs.size))
    asked = runner.map("ask for pages", [AskForPages(sentences.runs, keys) for keys in ranges])
    steps = [
        SendPages(parts, Runs.of(asked, SIDES[side]), side)
        for side in (0, 1)
        for parts in group_parts(sentences.pages[side], runner.budget, share=2)
    ]
    return PageTexts.of(runner.map("send pages", steps))


def add_pages(runs: RunWriter, keys: np.ndarray, side: int, urls: pa.Array, texts: pa.Array) -> int:
    """Returns the bytes of their text. A page that is too large goes without any."""
    texts = take_or_null(texts, np.where(lengths_of(texts) > LARGEST_PAGE, -1, np.arange(len(texts))))
    runs.add({"key": keys, "side": np.full(len(keys), side, np.int8), "url": urls, "text": texts})
    return int(lengths_of(texts).sum())


@dataclass(frozen=True)
class AskForPages(Step[None]):
    """For each side, a run by place of the keys of its pairs."""

    sentences: Runs
    keys: KeyRange

    def run(self, job: Job) -> None:
        with job.runs("source", share=4) as source, job.runs("target", share=4) as target:
            for batch in page_pairs(self.sentences, self.keys, job, ["source_line"]):
                pairs = batch.take(run_bounds(batch["key"].to_numpy())[:-1])
                source.add({"key": pairs["source_place"], "pair": pairs["key"]})
                target.add({"key": pairs["target_place"], "pair": pairs["key"]})


@dataclass(frozen=True)
class SendPages(PageStep[int]):
    asked: Runs
    side: int

    def run(self, job: Job) -> int:
        size = 0
        with job.runs("texts") as runs:
            for part in self.parts:
                for pages, asked in part.read_with(self.asked, job.limit // 4):
                    page, pair = numbers_in(asked, "page", "pair")
                    for some in stretches(lengths_of(pages["text"])[page], _COPIED_AT_ONCE):
                        size += add_pages(
                            runs, pair[some], self.side, pages["url"].take(page[some]), pages["text"].take(page[some])
                        )
        return size
