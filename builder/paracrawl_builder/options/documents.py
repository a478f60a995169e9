from dataclasses import dataclass

from paracrawl_builder.names import URL_VIEWS
from paracrawl_builder.options.definition import Group, boolean, choice, option, share, whole


@dataclass(frozen=True)
class Paragraphs(Group):
    title = "paragraphs"
    views = ("paragraphs",)

    keep_repeated: bool = option(False, boolean, "keep paragraph pairs that have occurred before")
    min_sentences: int = option(2, whole(1), "drop paragraphs of fewer sentences")
    keep_wrong_language: bool = option(False, boolean, "keep sentences that seem to be in another language")
    min_words: int = option(30, whole(0), "drop paragraphs with fewer words on either side")
    max_overlap: float = option(
        0.5, share, "drop paragraphs whose two sides share more of their words", metavar="SHARE"
    )


@dataclass(frozen=True)
class Documents(Group):
    title = "documents"
    views = ("documents",)

    runs: int | None = option(None, whole(1), "cut documents at every gap, and into runs of at most N sentences")


@dataclass(frozen=True)
class Splits(Group):
    title = "splits"
    views = URL_VIEWS

    split_by: str | None = option(
        None, choice("page", "site", "none"), "hold out validation and test rows (page for paragraphs, else none)"
    )
    held_out: int = option(400, whole(1, 100_000), "rows in each of validation and test; at most a tenth of all")

    def unit(self, view: str) -> str | None:
        unit = self.split_by or ("page" if view == "paragraphs" else "none")
        return None if unit == "none" else unit
