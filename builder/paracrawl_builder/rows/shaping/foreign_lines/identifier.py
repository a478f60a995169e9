"""Which of very many lines are in another language.

Each state of py3langid's automaton has a few scores here, in place of one for every language, and a line is read only
until it is settled.
"""

from functools import cache

import numpy as np
from py3langid.langid import LanguageIdentifier

from paracrawl_builder.sources.langid.leads import columns_of
from paracrawl_builder.sources.langid.model import automaton, labels, of_model

SHORTEST = 24  # bytes. A shorter line cannot be told from a name.
STEP, MOST_BYTES = 24, 240
# As log-likelihoods. A line may open with a name or a quotation, so it takes more to drop one early.
SURELY_OWN, SURELY_FOREIGN, FOREIGN = 4, 150, 25
_LANES = 16  # of two bytes each, which NumPy copies quickest
_UNITS = 8  # of a score, for one of log-likelihood
_COMMONEST = ("en", "de", "fr", "es", "ru", "it", "pt", "nl", "pl", "cs", "ja", "zh", "sv", "tr", "id")


@cache
def _scores(language: str, likeliest: str) -> np.ndarray:
    """For each state. The first lanes are the language's own, and the last is all others together."""
    commonest = [labels().index(label) for label in _COMMONEST]
    lanes = list(dict.fromkeys(columns_of(language) + columns_of(likeliest) + commonest))[: _LANES - 1]

    def make(model: LanguageIdentifier) -> np.ndarray:
        others = np.exp(np.delete(model.nb_ptc, lanes, axis=1), dtype=np.float32).mean(axis=1)
        scores, found = np.column_stack([model.nb_ptc[:, lanes], np.log(others)]), np.asarray(model.tk_output)
        scores = np.round(_UNITS * (scores - scores[:, :1])).astype(np.int16)
        return np.where(found[:, None] < 0, 0, scores[found])

    return of_model(["scores", lanes, _UNITS], make)


def are_foreign(text: np.ndarray, start: np.ndarray, end: np.ndarray, language: str, likeliest: str) -> np.ndarray:
    """Of each range of bytes. `likeliest` is the other language that is most to be expected."""
    (moves, state_rows), scores, own_lanes = automaton(), _scores(language, likeliest), len(columns_of(language))
    is_foreign, lines = np.zeros(len(start), bool), np.flatnonzero(end - start >= SHORTEST)
    steps = np.lib.stride_tricks.sliding_window_view(text if len(text) >= STEP else np.zeros(STEP, np.uint8), STEP)
    position, rows = start[lines], np.zeros(len(lines), np.uint32)
    totals = np.zeros((len(lines), _LANES), np.int16)
    for read in range(STEP, MOST_BYTES + 1, STEP):
        for next_bytes in np.ascontiguousarray(steps[position].T):
            states = moves.take(rows + next_bytes)
            rows = state_rows.take(states)
            totals += scores.take(states, axis=0)
        position = position + STEP
        by_lane = np.ascontiguousarray(totals.T)
        lead = (by_lane[own_lanes:].max(axis=0) - by_lane[:own_lanes].max(axis=0).astype(np.float32)) / _UNITS
        is_read = (position + STEP > end[lines]) | (read == MOST_BYTES)
        is_foreign[lines] = lead > np.where(is_read, FOREIGN, SURELY_FOREIGN)
        unsettled = np.flatnonzero(~is_read & ~is_foreign[lines] & (lead > -SURELY_OWN))
        if not len(unsettled):
            break
        lines, position, rows, totals = lines[unsettled], position[unsettled], rows[unsettled], totals[unsettled]
    return is_foreign
