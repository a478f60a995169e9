"""Whether a text is in a language. Guesses on short text often err, so another must lead by a clear margin."""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np
import py3langid

from paracrawl_builder.languages import has_usual_script, language_code, macrolanguage, main_code

WRONG_LANGUAGE = "wrong language"  # as a reason
MOST_LEAD = 10
OPENING = 80  # characters
MAX_CHARACTERS = 1000  # more tell nothing new, and cost time
# An identifier cannot be trusted to tell those of one group apart.
_NEIGHBOURS = (
    {"srp", "hrv", "bos", "cnr", "hbs"},
    {"msa", "ind"},
    {"nor", "nno"},
    {"tgl", "fil"},
    {"ara", "arz", "ary"},
    {"zho", "yue", "wuu", "lzh"},
)
_KNOWN_IN_TWO_SCRIPTS = ("srp", "hbs", "cnr", "zho", "yue")
_CYRILLIC = re.compile("[\u0400-\u04ff]{3}")


def neighbours(language: str) -> set[str]:
    """With the language itself, as `main_code` names them."""
    own = {main_code(language), macrolanguage(language)}
    return own.union(*(group for group in _NEIGHBOURS if own & group))


def labels_of(language: str, known: Iterable[str]) -> frozenset[str]:
    """Among the model's. Empty for a script that it has not seen the language in."""
    if not has_usual_script(language) and main_code(language) not in _KNOWN_IN_TWO_SCRIPTS:
        return frozenset()
    accepted = neighbours(language)
    return frozenset(label for label in known if main_code(language_code(label) or "und") in accepted)


@cache
def _labels(language: str) -> frozenset[str]:
    return labels_of(language, (label for label, _ in py3langid.rank("")))


def leads(texts: list[str], language: str) -> np.ndarray:
    """By how much the likeliest language leads this one, in log-likelihood. 0 if py3langid does not know it."""
    if not texts or not (labels := _labels(language)):
        return np.zeros(len(texts), np.float32)
    is_croatian = main_code(language) == "hrv"  # Serbian in its own script is no Croatian, however close they are

    def accepted(text: str) -> frozenset[str]:
        return labels - {"sr"} if is_croatian and _CYRILLIC.search(text) else labels

    return np.array([_lead(text[:MAX_CHARACTERS], accepted(text)) for text in texts], np.float32)


def _lead(text: str, labels: frozenset[str]) -> float:
    # Most text shows its language in its opening, and then neither the rest nor a ranking of all is needed.
    if not text or py3langid.classify(text[:OPENING])[0] in labels:
        return 0
    ranking = py3langid.rank(text)
    return ranking[0][1] - next(score for label, score in ranking if label in labels)
