import re
from dataclasses import dataclass

from paracrawl_builder.names import STORE_VIEWS, VIEWS
from paracrawl_builder.options.definition import Group, choice, location, locations, names, option, share, text, whole


def _licence(value: object) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]*", text(value)):
        raise ValueError("must be an identifier such as cc-by-4.0")
    return text(value).lower()


@dataclass(frozen=True)
class Sources(Group):
    title = "raw sources"
    views = STORE_VIEWS

    raw_dir: str | None = option(
        None,
        location,
        "folder or URL with PAIR.tmx.gz and crawl/COLLECTION/LANGUAGE/",
        metavar="RAW",
        flag="--raw",
        views=(*STORE_VIEWS, "titles"),
    )
    tmx: str | None = option(None, location, "the TMX, or a folder of them, if not in RAW", metavar="PATH")
    crawl: tuple[str, ...] = option((), locations, "the crawl, if not in RAW; may be repeated", metavar="PATH")
    collections: tuple[str, ...] = option((), names, "scan only these collections", metavar="A,B")
    first_units: int | None = option(None, whole(1, 2**62), "read only the first N units of the TMX")
    match: str = option(
        "tolerant", choice("tolerant", "exact"), "how a sentence is found on its page; exact is the paper's method"
    )
    max_damaged: float = option(
        0.05, share, "stop if more of a file's records are damaged", metavar="SHARE", views=VIEWS
    )
    licence: str | None = option(
        None, _licence, "of the data that goes in, as the Hub names it, such as cc-by-4.0", metavar="ID", views=VIEWS
    )

    @property
    def given(self) -> bool:
        return bool(self.raw_dir or self.tmx or self.crawl)
