"""The lines of contexts, found and dropped without copying each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, strings_from
from paracrawl_builder.core.groups import bounds_of, owners_of, ranks_in
from paracrawl_builder.core.text.tokens import occurrences
from paracrawl_builder.names import LINE_BREAK

_MARKER = LINE_BREAK.encode()


@dataclass(frozen=True)
class ContextLines:
    """A text has one line more than it has markers. The last of a context is the start of the sentence's own line."""

    text: np.ndarray
    cuts: np.ndarray  # before each line, and after the last. A line ends with its marker.
    bounds: np.ndarray  # of each text's lines

    @classmethod
    def of(cls, texts: pa.Array) -> "ContextLines":
        data, edges = bytes_of(texts)
        markers = occurrences(data, _MARKER)
        markers = markers[markers + len(_MARKER) <= edges[np.searchsorted(edges, markers, "right")]]
        before = np.searchsorted(markers, edges)
        cuts = np.insert(markers + len(_MARKER), before, edges)
        return cls(np.frombuffer(data or b" ", np.uint8), cuts, before + np.arange(len(edges)))

    def __len__(self) -> int:
        return len(self.cuts) - 1

    @cached_property
    def owners(self) -> np.ndarray:
        return owners_of(np.diff(self.bounds))

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """How many lines of its text stand before each, and after it."""
        counts = np.diff(self.bounds)
        before = ranks_in(counts)
        return before, self.spread(counts - 1) - before

    def spread(self, of_texts: np.ndarray) -> np.ndarray:
        """Each text's value, for each of its lines."""
        return np.repeat(of_texts, np.diff(self.bounds), axis=-1)

    @cached_property
    def ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each line's own text."""
        start, end = self.cuts[:-1], self.cuts[1:] - len(_MARKER)
        end[self.bounds[1:] - 1] += len(_MARKER)
        end -= (end > start) & (self.bytes_at(end - 1) == ord(" "))
        return start + ((end > start) & (self.bytes_at(start) == ord(" "))), end

    def bytes_at(self, positions: np.ndarray) -> np.ndarray:
        return self.text.take(positions, mode="clip")

    def kept(self, keep: np.ndarray) -> pa.Array:
        """The texts with only these lines."""
        lines = strings_from(self.text.data, self.cuts).take(np.flatnonzero(keep))
        data, cuts = bytes_of(lines)
        return pc.ascii_trim(strings_from(data, cuts[bounds_of(keep)[self.bounds]]), " ")
