"""The table `words.yaml`, as regular expressions for Arrow."""

from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import yaml

GAP = r"[\s'’-]+"
# Spaces, punctuation, symbols and emoji. `\PL` would take ten times as long to compile, for every batch.
_SIGNS = r"\x00-/:-@\[-`{-\xbf،؛؟।\x{2000}-\x{2bff}\x{3000}-\x{303f}\x{1f000}-\x{1faff}"
_LETTER, _NO_LETTER = f"[^{_SIGNS}0-9]", f"[{_SIGNS}0-9]"
_SENTENCE_START, _CLAUSE_END = f"(?:^|[.!?:…])[{_SIGNS}]*", r"\s*(?:[.,;:!?–-]|$)"


@cache
def table() -> dict[str, dict[str, str]]:
    return yaml.load(Path(__file__).with_name("words.yaml").read_bytes(), yaml.CSafeLoader)


def alternatives(language: str, *kinds: str, capitalised: bool = False) -> str:
    words = [word for kind in kinds for word in table()[language][kind].split()]
    words = [word[0].upper() + word[1:] for word in words] if capitalised else words
    patterns = (word.replace("*", f"{_LETTER}+").replace("_", GAP).replace("$", _CLAUSE_END) for word in words)
    return "(?:" + "|".join(patterns) + ")"


@cache
def whole_words(language: str, *kinds: str) -> str:
    anywhere, opening = alternatives(language, *kinds), alternatives(language, *kinds, capitalised=True)
    return f"(?:(?:^|{_NO_LETTER}){anywhere}|{_SENTENCE_START}{opening})(?:{_NO_LETTER}|$)"


def english_words(*kinds: str) -> str:
    """In any case. Its letters are ASCII, which makes a quicker pattern."""
    return rf"(?i:\b{alternatives('eng', *kinds)}\b)".replace(_LETTER, "[a-z]")


def without(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.replace_substring_regex(texts, pattern, " ")
