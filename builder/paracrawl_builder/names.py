"""Pairs and configs, and the markers of the published format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from paracrawl_builder.errors import OptionError
from paracrawl_builder.languages import base_code, language_code, one_variant, pairs_in_name, short_tag, side_of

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
# From its card: rows, bytes to download, and bytes as Arrow. Those of the other configs are not known here.
PUBLISHED_SIZES = {
    "eng-deu.both_contexts": (92_066_559, 287_393_903_524, 544_626_482_766),
    "eng-deu.src_contexts": (105_641_972, 163_549_986_986, 305_555_617_347),
    "eng-deu.trg_contexts": (110_317_948, 189_296_787_255, 355_001_902_675),
    "eng-ces.both_contexts": (16_312_023, 50_311_612_769, 99_249_281_542),
    "eng-ces.src_contexts": (18_718_104, 27_949_833_416, 55_783_391_633),
    "eng-ces.trg_contexts": (21_000_099, 35_682_681_930, 67_790_203_254),
    "eng-fra.both_contexts": (72_236_079, 230_871_109_132, 426_893_899_212),
}

_SPELLED_OUT = re.compile(r"[A-Za-z]+(_\w+|-[A-Z][a-z]{3})?(_\w+|-[A-Z]{2}|-\d{3})?")  # `en-de-fr` is no `en-DE`


def language_name(language: str) -> str:
    """In English, such as `Chinese (Traditional)`."""
    import langcodes

    tag = short_tag(language).replace("hbs", "sh")  # the only code under which that has a name
    return langcodes.Language.get(tag, normalize=False).display_name()


@dataclass(frozen=True, order=True)
class Pair:
    source: str
    target: str

    @classmethod
    def parse(cls, name: str) -> "Pair":
        """`eng-deu`, `en-zh_TW`, or `pt-BR-pt-PT`."""
        halves = ((name[: dash.start()], name[dash.end() :]) for dash in re.finditer("-", name))
        readings = [list(map(language_code, each)) for each in halves if all(map(_SPELLED_OUT.fullmatch, each))]
        pairs = [cls(source, target) for source, target in readings if source and target and source != target]
        if len(pairs) != 1:
            raise OptionError(f"{name!r} is not a pair of two languages, such as eng-deu, en-de or eng-zho_Hant")
        return pairs[0]

    def sides_among(self, tags: Sequence[str | None], where: object) -> list[int] | None:
        """Which of these languages, of columns or files, is the source's and which the target's."""
        source = one_variant(self.source, tags, where, self.target)
        target = one_variant(self.target, tags, where, self.source)
        return [tags.index(source), tags.index(target)] if source and target and source != target else None

    def order_in(self, file_name: str) -> int | None:
        """1 if the name states this pair, and -1 if it states the reverse."""
        orders = {tuple(map(self._side_in_name, stated)) for stated in pairs_in_name(file_name)}
        return 1 if (0, 1) in orders else -1 if (1, 0) in orders else None

    def _side_in_name(self, language: str) -> int | None:
        """A name that states no script may stand for any."""
        side = side_of(language, self.languages)
        if side is None and language == base_code(language):
            return side_of(language, map(base_code, self.languages))
        return side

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
        if not isinstance(name, str):
            raise OptionError(f"a config is one name, such as eng-deu.both_contexts, not {name!r}. Load each in turn.")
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
