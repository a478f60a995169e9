"""Languages, pairs and configs, and the markers of the published format."""

import re
from dataclasses import dataclass
from functools import lru_cache

from paracrawl_builder.errors import OptionError

LINE_BREAK = "<docline>"
SEPARATOR = " ||| "
DOCUMENT = "<d>"  # begins each document in G-Transformer's files

SIDES = ("source", "target")  # what columns are called until rows get their languages' names
SPLITS = ("train", "validation", "test")
PUBLISHED_REPO = "Proyag/paracrawl_context"
PUBLISHED_PAIRS = ("eng-deu", "eng-fra", "eng-ces", "eng-pol", "eng-rus")
PUBLISHED_VIEWS = ("src_contexts", "trg_contexts", "both_contexts")
PUBLISHED_CONFIGS = tuple(f"{pair}.{view}" for pair in PUBLISHED_PAIRS for view in PUBLISHED_VIEWS)
PUBLISHED_WINDOW, PUBLISHED_MAX_CONTEXTS = 512, 1000


@lru_cache(maxsize=4096)
def language_code(tag: str) -> str | None:
    """The three-letter code of a tag such as `de`, `de-DE`, `ger` or `deu_Latn`; None if it is no language."""
    import langcodes  # here, so that `--help` does without it

    try:
        code = langcodes.Language.get(tag.strip()).to_alpha3()
    except (ValueError, LookupError):
        return None
    return code if re.fullmatch("[a-z]{3}", code) and code != "und" else None


def short_code(language: str) -> str:
    """The two-letter code, where the language has one."""
    import langcodes

    return langcodes.Language.get(language).language or language


def language_name(language: str) -> str:
    import langcodes

    return langcodes.Language.get(language).language_name()


@dataclass(frozen=True, order=True)
class Pair:
    source: str
    target: str

    @classmethod
    def parse(cls, name: str) -> "Pair":
        codes = [language_code(tag) for tag in name.split("-")]
        if len(codes) != 2 or not codes[0] or not codes[1] or codes[0] == codes[1]:
            raise OptionError(f"{name!r} is not a pair of two languages, such as eng-deu or en-de")
        return cls(codes[0], codes[1])

    @property
    def languages(self) -> tuple[str, str]:
        return self.source, self.target

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"


@dataclass(frozen=True, order=True)
class Config:
    pair: Pair
    view: str

    @classmethod
    def parse(cls, name: str) -> "Config":
        pair, _, view = name.partition(".")
        if not view.isidentifier():
            raise OptionError(f"{name!r} is not PAIR.VIEW, such as eng-deu.both_contexts")
        return cls(Pair.parse(pair), view)

    @property
    def folder(self) -> str:
        """Where the config's files lie in a dataset repository."""
        return f"{self.view}/{self.pair}"

    def __str__(self) -> str:
        return f"{self.pair}.{self.view}"
