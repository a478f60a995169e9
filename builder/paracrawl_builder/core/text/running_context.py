"""Contexts in the published form, for sentences that come as a list instead of on a page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_hexdigest

from paracrawl_builder.core.text.flatten import without_markers
from paracrawl_builder.core.text.tokens import Tokens
from paracrawl_builder.languages import is_unspaced
from paracrawl_builder.names import LINE_BREAK

_NEEDS_NO_SPACE = tuple("。！？」』")


@dataclass
class Excerpts:
    """Stretches of one text. They overlap, and written out they would be thirty times its size."""

    text: bytearray = field(default_factory=bytearray)
    spans: list[tuple[int, int]] = field(default_factory=list)

    @property
    def identity(self) -> object:
        return xxh3_128_hexdigest(self.text), self.spans

    def extend(self, others: "Excerpts", are_wanted: Iterable[bool]) -> None:
        offset = len(self.text)
        self.spans += [(offset + start, offset + end) for start, end in compress(others.spans, are_wanted)]
        self.text += others.text

    def __getitem__(self, some: slice) -> list[str]:
        return [self.text[start:end].decode() for start, end in self.spans[some]]


def followed_by_space(sentences: pa.Array, language: str) -> pa.Array:
    """Ready to be put together as a paragraph."""
    needs_none = pc.match_substring_regex(
        sentences, f"^$|[{''.join(_NEEDS_NO_SPACE)}]$" if is_unspaced(language) else "^$"
    )
    return pc.binary_join_element_wise(sentences, pc.if_else(needs_none, "", " "), "")


def preceding(
    sentences: list[str],
    starts_paragraph: list[bool],
    window: int,
    language: str,
    tokens: Callable[[bytes, str], Tokens] = Tokens,
) -> Excerpts:
    """For each sentence, the last `window` tokens before it. The first has none."""
    text, ends, last = bytearray(), [], ""
    joining_ends = _NEEDS_NO_SPACE if is_unspaced(language) else ()

    def add(part: str) -> None:
        nonlocal last
        if part:
            is_joined = not last or (last.endswith(joining_ends) and part != LINE_BREAK)
            text.extend((part if is_joined else f" {part}").encode())
            last = part

    for sentence, is_first in zip(sentences, starts_paragraph, strict=True):
        if is_first and last not in ("", LINE_BREAK):
            add(LINE_BREAK)
        ends.append(len(text))
        add(" ".join(without_markers(sentence.encode()).decode().split()))
    starts = tokens(bytes(text), language).start_of_last(
        window, np.zeros(len(ends), np.int64), np.array(ends, np.int64)
    )
    return Excerpts(text, list(zip(starts.tolist(), ends, strict=True)))
