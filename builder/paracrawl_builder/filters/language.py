"""The lenient language check: py3langid's first few guesses count, since its very first often errs on short text."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
import py3langid

from paracrawl_builder.names import Pair, language_code

GUESSES = 3
MAX_CHARACTERS = 1000  # more tell nothing new, and cost time
_KIN = {"nob": ("nob", "nor"), "nor": ("nor", "nob", "nno"), "cmn": ("zho",)}  # the model names them so


@cache
def _labels(language: str) -> frozenset[str]:
    return frozenset(
        label for label, _ in py3langid.rank("") if language_code(label) in _KIN.get(language, (language,))
    )


def ranks(texts: list[str], language: str) -> np.ndarray:
    """How many languages seem likelier than this one. 0 throughout for a language that the model does not know."""
    if not texts or not (labels := _labels(language)):
        return np.zeros(len(texts), np.float32)
    rankings = (py3langid.rank(text[:MAX_CHARACTERS]) for text in texts)
    return np.array([next(n for n, (label, _) in enumerate(each) if label in labels) for each in rankings], np.float32)


@dataclass(frozen=True)
class LanguageCheck:
    pair: Pair
    name: ClassVar = "language_rank"
    reason: ClassVar = "wrong language"

    @property
    def identity(self) -> Any:
        return self.name, self.pair

    def score(self, source: list[str], target: list[str]) -> np.ndarray:
        return np.maximum(ranks(source, self.pair.source), ranks(target, self.pair.target))

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores < GUESSES
