"""py3langid's model as arrays, to be run over many texts at once.

It is a naive Bayes model over the byte sequences that an automaton finds.
"""

import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np
import py3langid
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from paracrawl_builder.core.groups import bounds_of, owners_of, run_bounds
from paracrawl_builder.core.keys import digest
from paracrawl_builder.files.cache import cached_array

_UNITS = 1024  # for one of log-likelihood. In these, the model's 16-bit floats are whole numbers of 16 bits.
_FEATURE_BITS = 32


@cache
def _model() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)


def of_model(name: object, make: Callable[[LanguageIdentifier], np.ndarray]) -> np.ndarray:
    """Unpacking the model takes as long as a small build."""
    return cached_array(digest(py3langid.__version__, name), lambda: make(_model()))


@cache
def labels() -> list[str]:
    """Of its columns. A language in two scripts has two."""
    return of_model("labels", lambda model: np.array(model.nb_classes)).tolist()


@cache
def automaton() -> tuple[np.ndarray, np.ndarray]:
    """The next state, by a state's row plus a byte; and each state's row."""
    moves = of_model("moves", lambda model: np.asarray(model.tk_nextmove))
    return moves, of_model("rows", lambda model: np.asarray(model.tk_row, np.uint32) << 8)


@cache
def _weights() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each state's feature, or -1; each feature's log-likelihoods; and the priors."""
    return (
        of_model("features", lambda model: np.asarray(model.tk_output)),
        of_model(["weights", _UNITS], lambda model: (model.nb_ptc * _UNITS).astype(np.int16)),
        of_model("priors", lambda model: model.nb_pc),
    )


def log_likelihoods(texts: list[str]) -> np.ndarray:
    """As `py3langid.rank` gives them, with a row for each text. All zero for one in which the model finds nothing."""
    state_features, weights, priors = _weights()
    encoded = [unicodedata.normalize("NFC", text.lower() if text.isupper() else text).encode() for text in texts]
    sizes = np.array([len(each) for each in encoded], np.int64)
    features = state_features.take(
        _states(np.frombuffer(b"".join(encoded), np.uint8), bounds_of(sizes)[:-1][sizes > 0])
    )
    found = np.sort(((owners_of(sizes) << _FEATURE_BITS) + features)[features >= 0])
    runs = run_bounds(found)
    text_of, features = np.divmod(found[runs[:-1]], 1 << _FEATURE_BITS)
    strengths = np.log1p(np.diff(runs), dtype=np.float32) / _UNITS
    scores = np.zeros((len(texts), len(priors)), np.float32)
    for start, end in pairwise(run_bounds(text_of).tolist()):
        scores[text_of[start]] = strengths[start:end] @ weights.take(features[start:end], axis=0) + priors
    return scores


def _states(text: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """After each byte. A state depends on the last few bytes alone, so all can move at once until none changes."""
    (moves, state_rows), states = automaton(), np.zeros(len(text), np.int64)
    while True:
        rows = np.roll(state_rows.take(states), 1)
        rows[starts] = state_rows[0]
        states, before = moves.take(rows + text), states
        if np.array_equal(states, before):
            return states
