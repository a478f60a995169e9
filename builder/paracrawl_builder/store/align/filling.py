"""The steps that fill the gaps: pages are sent to their pairs, an aligner learns from some, and then aligns all."""

import pickle
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import take_or_null
from paracrawl_builder.core.options import switch
from paracrawl_builder.engine import ALL_KEYS, KEPT, Job, KeyRange, Runner, Runs, Step, Tally, key_ranges
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.store.align.aligner import Aligner
from paracrawl_builder.store.align.judging import faults_of
from paracrawl_builder.store.align.links import Links
from paracrawl_builder.store.align.page_pairs import PagePairs
from paracrawl_builder.store.align.refusing import FITS, are_linked_enough, fits_of, without_wrong_pages
from paracrawl_builder.store.align.split import Sentences
from paracrawl_builder.store.pair.sentences import ALIGNMENT_SCORE, SENTENCE_PAIRS, AlignedSentences, PageTexts
from paracrawl_builder.store.pair.texts import texts_of

FILL_GAPS = switch("fill_gaps", "also align the sentences of the two pages that the TMX lacks")
PAGE_SENTENCES, NO_PARTNER = "sentences of the aligned pages", "in no link"  # a ledger, with the language
# The aligner learns from a share of the text, within these numbers of bytes.
SAMPLE_SHARE, SMALLEST_SAMPLE, LARGEST_SAMPLE, LONGEST_IN_SAMPLE = 0.1, 1_200_000, 6_000_000, 600_000
ROUNDS, ENOUGH_MATCHES = 3, 1000  # of aligning the sample and learning from that; with so many matches, one is enough
_ALIGNER_FILE = "aligner.pickle"
_SLOWNESS = 16  # of aligning, against other work on as many bytes
_OF_MATCHES, _OF_PAGES = ("id", "score"), ("shared_units", "pairing_strength")


def filled(sentences: AlignedSentences, pair: Pair, runner: Runner) -> AlignedSentences:
    texts = sentences.texts or texts_of(sentences, runner)
    size = int(np.clip(SAMPLE_SHARE * texts.size, SMALLEST_SAMPLE, LARGEST_SAMPLE))
    (learned,) = runner.map("learn a lexicon", [Learn(texts, sentences.runs, pair, size)])
    ranges = key_ranges(runner.budget.tasks(_SLOWNESS * texts.size))
    results = runner.map("fill gaps", [FillGaps(texts, sentences.runs, pair, learned.folder, keys) for keys in ranges])
    kept = without_wrong_pages(results, runner)
    tally = Tally.sum([sentences.tally, *(done.tally for done in (*results, *kept))])
    return AlignedSentences(Runs.of(kept), tally, sentences.pages)


@dataclass(frozen=True)
class Learn(Step[None]):
    """From the first pairs of pages, whose keys are hashes."""

    texts: PageTexts
    sentences: Runs
    pair: Pair
    size: int

    def run(self, job: Job) -> None:
        if not (sample := self._sample(job)):
            return
        sides = sample.sentences(self.pair)
        matches = Links.of_matches(sides)
        aligner = Aligner.taught_by(sides, matches)
        for _ in range(1 if len(matches.known) >= ENOUGH_MATCHES else ROUNDS):
            links, _ = aligner.align(sides)
            is_trusted = are_linked_enough(sample, sides, links)[sides[0].page[links.first[0]]]
            aligner = Aligner.taught_by(sides, links.take(is_trusted))
        (job.folder / _ALIGNER_FILE).write_bytes(pickle.dumps(aligner))

    def _sample(self, job: Job) -> PagePairs | None:
        parts, left = [], self.size
        for pages in PagePairs.read(self.texts.runs, self.sentences, ALL_KEYS, job):
            pages = pages.shortened(LONGEST_IN_SAMPLE)
            parts.append(pages.first(int(np.searchsorted(np.cumsum(pages.sizes), left)) + 1))
            if (left := left - parts[-1].sizes.sum()) <= 0:
                break
        return PagePairs.joined(parts) if parts else None


@dataclass(frozen=True)
class FillGaps(Step[None]):
    texts: PageTexts
    sentences: Runs
    pair: Pair
    learned: Path
    keys: KeyRange

    @cached_property
    def _aligner(self) -> Aligner:
        return pickle.loads((self.learned / _ALIGNER_FILE).read_bytes())

    def run(self, job: Job) -> None:
        with job.runs(share=4) as runs, job.runs(FITS, share=8) as fits:
            for pages in PagePairs.read(self.texts.runs, self.sentences, self.keys, job):
                sides = pages.sentences(self.pair)
                links, evidence = self._aligner.align(sides)
                fits.add(fits_of(pages, sides, links, evidence))
                runs.add(self._translations(pages, sides, links, job.tally))
                job.progress((pages.keys[-1] - self.keys.start) / (self.keys.end - self.keys.start))

    def _translations(self, pages: PagePairs, sides: list[Sentences], links: Links, tally: Tally) -> pa.RecordBatch:
        texts = [side.joined(first, end) for side, first, end in zip(sides, links.first, links.end, strict=True)]
        is_kept = np.ones(len(links.known), bool)
        for reason, is_lost in faults_of(links, sides, texts, self._aligner, self.pair).items():
            tally.count(SENTENCE_PAIRS, reason, is_lost.sum())
            is_kept &= ~is_lost
        for side, language, sizes in zip(sides, self.pair.languages, links.sizes, strict=True):
            tally.count((PAGE_SENTENCES, language), KEPT, sizes[is_kept].sum())
            tally.count((PAGE_SENTENCES, language), NO_PARTNER, len(side) - sizes[is_kept].sum())
        return _rows(pages, sides, links, texts).filter(is_kept)


def _rows(pages: PagePairs, sides: list[Sentences], links: Links, texts: list[pa.Array]) -> pa.RecordBatch:
    """As `AlignedSentences` has them."""
    page = sides[0].page[links.first[0]]
    columns = {
        "key": pages.keys[page],
        "unit": sides[0].start[links.first[0]],
        ALIGNMENT_SCORE: links.score.astype(np.float32),
    }
    if pages.matches is not None and "id" in pages.matches.schema.names:
        first_match = np.searchsorted(pages.matches["key"].to_numpy(), columns["key"])
        columns |= {name: take_or_null(pages.matches[name], links.known) for name in _OF_MATCHES}
        columns |= {name: pages.matches[name].take(first_match) for name in _OF_PAGES}
    else:
        columns["id"] = pa.nulls(len(page), pa.string())
    for number, (name, side) in enumerate(zip(SIDES, sides, strict=True)):
        first, last = links.first[number], links.end[number] - 1
        own = {"url": pages.pages[number]["url"].take(page), "start": side.start[first], "end": side.reach[last]}
        own |= {
            "line": side.line[first].astype(np.int32),
            "last_line": side.last_line[last],
            "place": np.zeros(len(page), np.int8),
        }
        columns |= {name: texts[number]} | {f"{name}_{suffix}": column for suffix, column in own.items()}
    return pa.record_batch(columns)
