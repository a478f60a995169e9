"""Pairs of pages with their known matches, as the aligner reads them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of, numbers_in, numbers_of, with_columns
from paracrawl_builder.core.groups import Groups, equal_range, is_among, stretches
from paracrawl_builder.engine import Job, KeyRange, Runs
from paracrawl_builder.engine.shuffle import SORTED_AT_ONCE
from paracrawl_builder.names import Pair
from paracrawl_builder.store.align.split import Matches, Sentences
from paracrawl_builder.store.pair.order import in_page_order
from paracrawl_builder.store.pair.sentences import SENTENCE_PAIRS, both_sides, page_pairs
from paracrawl_builder.store.pair.texts import ALIGNED_PAGES

TOO_LARGE = "page too large to align"
_FEW_MATCHES = 3
_AT_ONCE = 1 << 20  # bytes of text


@dataclass(frozen=True)
class PagePairs:
    pages: list[pa.RecordBatch]  # for each side: `key`, ascending, `url`, `text`, and the number of all `matches`
    matches: pa.RecordBatch | None  # as in `AlignedSentences`, in order

    @classmethod
    def read(cls, texts: Runs, sentences: Runs, keys: KeyRange, job: Job) -> "Iterator[PagePairs]":
        """In the order of their keys, a few at a time."""
        for batch in texts.read(keys, min(job.limit // 4, SORTED_AT_ONCE), ordered=False):
            key, side = numbers_in(batch, "key", "side")
            rows = Groups(key, by=[side]).order.reshape(-1, 2).T
            known = list(page_pairs(sentences, KeyRange.around(key), job))
            of_all = np.concatenate([np.zeros(0, np.int64), *(each["key"].to_numpy() for each in known)])
            batch = with_columns(batch, matches=equal_range(key, of_all)[1])
            matches = pa.concat_batches([in_page_order(each, job.tally) for each in known]) if known else None
            is_whole = numbers_of(batch["text"].is_valid())[rows].all(axis=0)
            job.tally.count(ALIGNED_PAGES, TOO_LARGE, int(np.sum(~is_whole)))
            if matches:
                job.tally.count(
                    SENTENCE_PAIRS, TOO_LARGE, is_among(matches["key"].to_numpy(), key[rows[0, ~is_whole]]).sum()
                )
            rows = rows[:, is_whole]
            for some in stretches(lengths_of(batch["text"])[rows].sum(axis=0), _AT_ONCE):
                yield cls([batch.take(own) for own in rows[:, some]], _matches_of(key[rows[0, some]], matches))

    @classmethod
    def joined(cls, parts: "list[PagePairs]") -> "PagePairs":
        matches = [part.matches for part in parts if part.matches]
        pages = [pa.concat_batches([part.pages[side] for part in parts]) for side in (0, 1)]
        return cls(pages, pa.concat_batches(matches) if matches else None)

    @property
    def keys(self) -> np.ndarray:
        return self.pages[0]["key"].to_numpy()

    @property
    def sizes(self) -> np.ndarray:
        """Bytes of each pair's text."""
        return lengths_of(self.pages[0]["text"]) + lengths_of(self.pages[1]["text"])

    @property
    def shares_in_order(self) -> np.ndarray:
        """Of each pair's matches. With few of them, near 1."""
        in_order = np.bincount(self._pages_of_matches(), minlength=len(self.keys))
        return (in_order + _FEW_MATCHES) / (self.pages[0]["matches"].to_numpy() + _FEW_MATCHES)

    def first(self, count: int) -> "PagePairs":
        return PagePairs([side[:count] for side in self.pages], _matches_of(self.keys[:count], self.matches))

    def shortened(self, most: int) -> "PagePairs":
        """Of a pair with more than so many bytes, an equal share of each page."""
        if self.sizes.max() <= most:
            return self
        shares, pages = np.minimum(most / np.maximum(self.sizes, 1), 1).tolist(), []
        for side in self.pages:
            texts = [
                text[: round(len(text) * share)] for text, share in zip(side["text"].to_pylist(), shares, strict=True)
            ]
            pages.append(with_columns(side, text=pa.array(texts)))
        if not self.matches:
            return PagePairs(pages, None)
        ends = np.stack([lengths_of(side["text"]) for side in pages])[:, self._pages_of_matches()]
        return PagePairs(pages, self.matches.filter((both_sides(self.matches, "end") <= ends).all(axis=0)))

    def sentences(self, pair: Pair) -> list[Sentences]:
        page = self._pages_of_matches()
        start, end = (both_sides(self.matches, name) if self.matches else [page, page] for name in ("start", "end"))
        return [
            Sentences.of(self.pages[side]["text"], Matches(page, start[side], end[side]), language)
            for side, language in enumerate(pair.languages)
        ]

    def _pages_of_matches(self) -> np.ndarray:
        return np.searchsorted(self.keys, self.matches["key"].to_numpy() if self.matches else [])


def _matches_of(keys: np.ndarray, matches: pa.RecordBatch | None) -> pa.RecordBatch | None:
    if matches is None:
        return None
    low, high = np.searchsorted(matches["key"].to_numpy(), KeyRange.around(keys))
    return matches[low:high].filter(is_among(matches["key"].to_numpy()[low:high], keys))
