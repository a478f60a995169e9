"""A network with one hidden layer. `scripts/fit_boilerplate.py` has made its weights, which are whole numbers."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_name("weights.json")
SHIFT = 64  # the hidden layer is divided by this, so that all sums stay exact in float32
_TILE = 128  # lines. For more at once BLAS starts threads, which get in the way of ours.


@dataclass(frozen=True)
class Model:
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    scale: np.ndarray  # of the output, for one unit of log-odds

    @classmethod
    def of(cls, weights: dict[str, object]) -> "Model":
        return cls(*(np.array(weights[name], np.float32) for name in cls.__dataclass_fields__))

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """That each line is main text."""
        in_tiles = features.shape[1] // _TILE * _TILE
        tiles = features[:, :in_tiles].reshape(len(features), -1, _TILE).transpose(1, 0, 2)
        return np.append(self._of_columns(tiles), self._of_columns(features[:, in_tiles:]))

    def _of_columns(self, features: np.ndarray) -> np.ndarray:
        hidden = self.hidden @ features
        hidden += self.hidden_bias[:, None]
        np.maximum(hidden, 0, out=hidden)
        hidden *= np.float32(1 / SHIFT)
        return (self.output @ np.floor(hidden, out=hidden) + self.output_bias) / self.scale


@cache
def shipped_model() -> Model:
    return Model.of(json.loads(WEIGHTS.read_bytes()))
