"""Links: ranges of sentences of two pages that translate each other."""

from typing import NamedTuple

import numpy as np

from paracrawl_builder.store.align.split import Sentences


class Links(NamedTuple):
    first: np.ndarray  # a row for each side
    end: np.ndarray
    score: np.ndarray  # the probability that it is right
    known: np.ndarray  # the number of the match that it is, or -1

    @classmethod
    def of_matches(cls, sides: list[Sentences]) -> "Links":
        first = np.stack([side.matched for side in sides])
        return cls(first, first + 1, np.ones(first.shape[1]), np.arange(first.shape[1]))

    @classmethod
    def in_order(cls, parts: "list[Links]") -> "Links":
        links = cls(*(np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True)))
        return links.take(np.argsort(links.first[0]))

    def take(self, chosen: np.ndarray) -> "Links":
        return Links(*(column[..., chosen] for column in self))

    @property
    def sizes(self) -> np.ndarray:
        return self.end - self.first
