"""Sending each row to its split. A view puts this stage first."""

from dataclasses import dataclass, replace

import numpy as np

from paracrawl_builder.core.arrays import hashes_of
from paracrawl_builder.core.groups import is_among, mixed, owners_of
from paracrawl_builder.core.options import Option, choice, whole
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import Rows, urls_of
from paracrawl_builder.rows.stage import Stage
from paracrawl_builder.store.pair.held_out import TEST, TRAIN, VALIDATION, HeldOut

SPLIT_BY = choice(
    "split_by", ["page", "site", "none"], None, "hold out validation and test rows (page for paragraphs, else none)"
)
HELD_OUT = Option("held_out", whole(1, 100_000), 400, "most rows in each of validation and test")
IN_TWO_SPLITS, ON_HELD_PAGE = "would stand in two splits", "on a held-out page, but not among its rows"


@dataclass(frozen=True)
class HoldOut(Stage):
    held: HeldOut

    def apply(self, rows: Rows) -> Rows:
        rows = self._lists(rows) if rows.are_lists else self._single_pairs(rows)
        is_held_sentence = np.any([is_among(hashes_of(side), self.held.sentences) for side in rows.pairs], axis=0)
        return rows.without_pairs(is_held_sentence & np.repeat(rows.splits == TRAIN, rows.pair_counts), IN_TWO_SPLITS)

    def _lists(self, rows: Rows) -> Rows:
        source, target = (self.held.splits_of(rows[f"{side}_url"]) for side in SIDES)
        rows = replace(rows, splits=source).without(source != target, IN_TWO_SPLITS)
        is_shared = np.repeat(rows.splits != TRAIN, rows.pair_counts) & ~is_among(_pair_hashes(rows), self.held.pairs)
        if "gap" in rows:
            return rows.without_pairs(is_shared, IN_TWO_SPLITS)
        return rows.without(np.bincount(owners_of(rows.pair_counts), is_shared, len(rows)) > 0, IN_TWO_SPLITS)

    def _single_pairs(self, rows: Rows) -> Rows:
        hashes = _pair_hashes(rows)
        splits = np.select([is_among(hashes, sample) for sample in self.held.samples], [VALIDATION, TEST], TRAIN)
        return replace(rows, splits=splits).without_contexts(
            lambda side, contexts: self.held.splits_of(urls_of(rows, side, contexts)) != splits[contexts.owners],
            ON_HELD_PAGE,
        )


def _pair_hashes(rows: Rows) -> np.ndarray:
    return mixed(*map(hashes_of, rows.pairs))
