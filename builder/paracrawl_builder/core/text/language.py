"""Whether a text is in a language. Guesses on short text often err, so another must lead by a clear margin."""

from functools import cache

import numpy as np
import py3langid

from paracrawl_builder.names import language_code

MOST_LEAD = 10
OPENING = 80  # characters
MAX_CHARACTERS = 1000  # more tell nothing new, and cost time
_KIN = {"nob": ("nob", "nor"), "nor": ("nor", "nob", "nno"), "cmn": ("zho",)}  # the model names them so


@cache
def _labels(language: str) -> frozenset[str]:
    return frozenset(
        label for label, _ in py3langid.rank("") if language_code(label) in _KIN.get(language, (language,))
    )


def leads(texts: list[str], language: str) -> np.ndarray:
    """By how much the likeliest language leads this one, in log-likelihood. 0 if py3langid does not know it."""
    if not texts or not (labels := _labels(language)):
        return np.zeros(len(texts), np.float32)
    return np.array([_lead(text[:MAX_CHARACTERS], labels) for text in texts], np.float32)


def _lead(text: str, labels: frozenset[str]) -> float:
    # Most text shows its language in its opening, and then neither the rest nor a ranking of all is needed.
    if py3langid.classify(text[:OPENING])[0] in labels:
        return 0
    ranking = py3langid.rank(text)
    return ranking[0][1] - next(score for label, score in ranking if label in labels)
