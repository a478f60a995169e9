"""What a token is for `--window`, `--draw` and `--max-tokens`: a word, or a tokenizer's subword."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Option, Options, text
from paracrawl_builder.core.text.tokens import Tokens
from paracrawl_builder.errors import InputError, import_extra

TOKENIZER_FILE = "tokenizer.json"
TOKENIZER = Option(
    "tokenizer",
    lambda value: text(os.fspath(value)),
    None,
    f"count tokens as subwords: a model on the Hub, a folder, or a {TOKENIZER_FILE}",
    "NAME",
)


@dataclass(frozen=True)
class Counting:
    """Without a file, it counts words."""

    file: str | None = None
    identity: str | None = None  # of the file's content

    @classmethod
    def of(cls, options: Options) -> "Counting":
        if not (name := options[TOKENIZER]):
            return cls()
        import_extra("tokenizers", "tokenizers")
        try:
            file = _file_of(name)
            counting = cls(file, digest(Path(file).read_text(encoding="utf-8")))
            _tokenizer(counting)
        except Exception as error:  # `tokenizers` raises nothing more special
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{name} is no file, folder or model on the Hub with a {TOKENIZER_FILE}: {cause}"
            ) from error
        return counting

    def tokens(self, text: bytes | memoryview, language: str) -> Tokens:
        return _Subwords(text, language, _tokenizer(self)) if self.file else Tokens(text, language)


def _file_of(name: str) -> str:
    if os.path.exists(path := os.path.abspath(os.path.expanduser(name))):
        return os.path.join(path, TOKENIZER_FILE) if os.path.isdir(path) else path
    from huggingface_hub import hf_hub_download  # here, since it is slow to import

    return hf_hub_download(name, TOKENIZER_FILE)


@lru_cache(maxsize=2)
def _tokenizer(counting: Counting) -> Any:
    tokenizer = import_extra("tokenizers", "tokenizers").Tokenizer.from_file(counting.file)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


class _Subwords(Tokens):
    """Counts subwords, without the tokenizer's special ones. Text is still cut only between words."""

    _AT_ONCE = 1000  # texts. An encoding takes a hundred bytes for each subword.

    def __init__(self, text: bytes | memoryview, language: str, tokenizer: Any) -> None:
        super().__init__(text, language)
        self._data, self._tokenizer = text, tokenizer

    def _encoded(self, start: np.ndarray, end: np.ndarray) -> Iterator[tuple[str, Any]]:
        for first in range(0, len(start), self._AT_ONCE):
            ranges = zip(*(each[first : first + self._AT_ONCE].tolist() for each in (start, end)), strict=True)
            texts = [str(self._data[low:high], "utf-8") for low, high in ranges]
            yield from zip(texts, self._tokenizer.encode_batch(texts, add_special_tokens=False), strict=True)

    def count(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.array([len(encoding) for _, encoding in self._encoded(start, end)], np.int64)

    def start_of_last(self, count: int | np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        # Where words have spaces, each is at least one subword, so that no more of them need be encoded.
        start = start.copy() if self._is_unspaced else super().start_of_last(count, start, end)
        counts, rows = np.broadcast_to(count, len(start)), np.arange(len(start))
        # What is left is counted again, since a word may have more subwords at the start of a text.
        while len(rows):
            encoded = zip(self._encoded(start[rows], end[rows]), counts[rows].tolist(), strict=True)
            surplus = np.array([_surplus_bytes(text, encoding, most) for (text, encoding), most in encoded])
            rows = rows[surplus > 0]
            start[rows] = self.start_of_next(start[rows] + surplus[surplus > 0], end[rows])
        return start


def _surplus_bytes(text: str, encoding: Any, most: int) -> int:
    if len(encoding) <= most:
        return 0
    _, end = encoding.token_to_chars(len(encoding) - most - 1)
    return max(len(text[:end].encode()), 1)
