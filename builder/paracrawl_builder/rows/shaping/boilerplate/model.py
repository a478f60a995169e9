"""A small convolutional network over the lines of a text. `scripts/fit_boilerplate.py` has made its weights.

Each line has a state of a few numbers. A layer adds to it, from the state itself and from two others: those of the
lines at some distance before and after it or, in one layer, the highest of its text and that of its last line. States
and weights are whole numbers, so that all sums are exact in float32.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from paracrawl_builder.core.text.context_lines import ContextLines

WEIGHTS = Path(__file__).with_name("weights.json")
WHOLE_TEXT = 0
REACHES = (1, 3, WHOLE_TEXT, 9, 27)  # of each layer, in lines

STATE_UNITS, WEIGHT_UNITS = 64, 128  # for 1.0
HIGHEST_ADDED = 32 * STATE_UNITS  # by a layer. Real text stays below it, and any other keeps the sums exact.
_TILE = 512  # lines. For more at once BLAS starts threads, which get in the way of ours.


@dataclass(frozen=True)
class Model:
    """The last column of each matrix is its bias."""

    first: np.ndarray
    layers: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, weights: dict[str, Any]) -> "Model":
        return cls(*(np.array(weights[name], np.float32) / WEIGHT_UNITS for name in ("first", "layers", "last")))

    def log_odds(self, features: np.ndarray, lines: ContextLines) -> np.ndarray:
        """That each line is main text."""
        count, width = len(lines), len(self.first)
        inputs = _for_tiles(3 * width, count)
        state, *others = inputs[:-1, :count].reshape(3, width, count)
        first_inputs = _for_tiles(len(features), count)
        first_inputs[:-1, :count] = features
        state[:] = _activated(self.first, first_inputs)[:, :count]
        for reach, weights in zip(REACHES, self.layers, strict=True):
            _look_around(state, lines, reach, *others)
            state += _activated(weights, inputs)[:, :count]
        return _product(self.last, inputs)[0, :count] / STATE_UNITS


def _for_tiles(rows: int, count: int) -> np.ndarray:
    """Room for so many inputs of so many lines. A row of ones follows, for the bias, and zeros fill the last tile."""
    inputs = np.empty((rows + 1, count + -count % _TILE), np.float32)
    inputs[:, count:] = 0
    inputs[-1] = 1
    return inputs


def _look_around(state: np.ndarray, lines: ContextLines, reach: int, one: np.ndarray, other: np.ndarray) -> None:
    """Fills in the two other states that each line sees. One beyond its own text is zero."""
    if reach == WHOLE_TEXT:
        one[:] = lines.spread(np.maximum.reduceat(state, lines.bounds[:-1], axis=1))
        other[:] = lines.spread(state[:, lines.bounds[1:] - 1])
        return
    lines_before, _ = lines.places
    are_of_one_text = (lines_before[reach:] >= reach).astype(np.float32)
    one[:, :reach] = other[:, -reach:] = 0
    np.multiply(state[:, :-reach], are_of_one_text, out=one[:, reach:])
    np.multiply(state[:, reach:], are_of_one_text, out=other[:, :-reach])


def _activated(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    sums = _product(weights, inputs)
    return np.floor(sums.clip(0, HIGHEST_ADDED, out=sums), out=sums)


def _product(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    sums = np.empty((len(weights), inputs.shape[1]), np.float32)
    in_tiles, out_tiles = (each.reshape(len(each), -1, _TILE).transpose(1, 0, 2) for each in (inputs, sums))
    np.matmul(weights, in_tiles, out=out_tiles)
    return sums


@cache
def shipped_model() -> Model:
    return Model.of(json.loads(WEIGHTS.read_bytes()))
