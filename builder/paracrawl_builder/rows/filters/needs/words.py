"""The table `words.yaml`, as regular expressions for Arrow."""

from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import yaml

GAP = r"[\s'’-]+"
_SENTENCE_START = r"(?:^|[.!?:…])[^\pL\pN]*"


@cache
def table() -> dict[str, dict[str, str]]:
    return yaml.load(Path(__file__).with_name("words.yaml").read_bytes(), yaml.CSafeLoader)


def alternatives(language: str, *kinds: str, capitalised: bool = False) -> str:
    words = [word for kind in kinds for word in table()[language][kind].split()]
    words = [word[0].upper() + word[1:] for word in words] if capitalised else words
    return "(?:" + "|".join(word.replace("*", r"\pL+").replace("_", GAP) for word in words) + ")"


@cache
def whole_words(language: str, *kinds: str) -> str:
    anywhere, opening = alternatives(language, *kinds), alternatives(language, *kinds, capitalised=True)
    return rf"(?:(?:^|\PL){anywhere}|{_SENTENCE_START}{opening})(?:\PL|$)"


def english_words(*kinds: str) -> str:
    """In any case. Its letters are ASCII, which makes a quicker pattern."""
    return rf"(?i:\b{alternatives('eng', *kinds)}\b)".replace(r"\pL", "[a-z]")


def without(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.replace_substring_regex(texts, pattern, " ")
