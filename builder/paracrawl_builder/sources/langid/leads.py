"""Whether a text is in a language. Guesses on short text often err, so another must lead by a clear margin."""

import re
from functools import cache

import numpy as np

from paracrawl_builder.languages import has_usual_script, language_code, macrolanguage, main_code
from paracrawl_builder.sources.langid.model import labels, log_likelihoods

WRONG_LANGUAGE = "wrong language"  # as a reason
MOST_LEAD = 10
OPENING = 80  # characters
MAX_CHARACTERS = 1000  # more tell nothing new, and cost time
_AT_ONCE = 500  # texts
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


@cache
def columns_of(language: str) -> list[int]:
    """The model's for it and its neighbours. None if it does not know it, or has not seen it in this script."""
    if not has_usual_script(language) and main_code(language) not in _KNOWN_IN_TWO_SCRIPTS:
        return []
    accepted = neighbours(language)
    return [number for number, label in enumerate(labels()) if main_code(language_code(label) or "und") in accepted]


def leads(texts: list[str], language: str) -> np.ndarray:
    """By how much the likeliest language leads this one, in log-likelihood. 0 if py3langid does not know it."""
    found = np.zeros(len(texts), np.float32)
    if not texts or not columns_of(language):
        return found
    is_accepted = np.zeros((len(texts), len(labels())), bool)
    is_accepted[:, columns_of(language)] = True
    if main_code(language) == "hrv":  # Serbian in its own script is no Croatian, however close they are
        is_accepted[np.outer([bool(_CYRILLIC.search(text)) for text in texts], np.array(labels()) == "sr")] = False
    # Most text shows its language in its opening, and then the rest is not needed.
    for most in (OPENING, MAX_CHARACTERS):
        rows = [n for n, text in enumerate(texts) if most == OPENING or (found[n] and len(text) > OPENING)]
        for some in (rows[first : first + _AT_ONCE] for first in range(0, len(rows), _AT_ONCE)):
            scores = log_likelihoods([texts[row][:most] for row in some])
            found[some] = scores.max(axis=1) - scores.max(axis=1, where=is_accepted[some], initial=-np.inf)
    return found
