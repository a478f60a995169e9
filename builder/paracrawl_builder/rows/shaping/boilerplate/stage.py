"""`--drop-boilerplate`."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.options import switch
from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.rows.shaping.boilerplate.features import features_of
from paracrawl_builder.rows.shaping.boilerplate.model import Model, shipped_model
from paracrawl_builder.rows.shaping.line_dropping import LineDropping
from paracrawl_builder.store.outcomes import ONLY_BOILERPLATE

LEAST_ODDS = 0.0  # as logs
LAST_RESORT = -3.0  # for the best line of a context that would have none


@dataclass(frozen=True)
class DropBoilerplate(LineDropping):
    is_on: bool
    option = switch("drop_boilerplate", "drop lines that a small model takes for menus, labels and footers")
    reason = ONLY_BOILERPLATE
    version = 3

    def keeps(self, lines: ContextLines, language: str, sentences: pa.Array | None) -> np.ndarray:
        return main_text(lines, sentences, shipped_model())


def main_text(lines: ContextLines, sentences: pa.Array | None, model: Model) -> np.ndarray:
    start, end = lines.ranges
    odds = np.where(end > start, model.log_odds(features_of(lines, sentences), lines), -np.inf)
    if sentences is None:
        return odds >= LEAST_ODDS
    own_line = lines.bounds[1:] - 1
    odds[own_line] = np.where(end[own_line] > start[own_line], np.inf, -np.inf)
    best = np.maximum.reduceat(odds, lines.bounds[:-1])
    return odds >= lines.spread(np.clip(best, LAST_RESORT, LEAST_ODDS))
