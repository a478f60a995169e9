from dataclasses import dataclass

from paracrawl_builder.names import CONTEXT_VIEWS, STORE_VIEWS, VIEWS
from paracrawl_builder.options.definition import Group, boolean, choice, files, option, share, text

DEFAULT_MODEL = "sentence-transformers/LaBSE"
_JUDGED = (*CONTEXT_VIEWS, "sentences")


@dataclass(frozen=True)
class Filters(Group):
    """Judgements of a sentence pair. The recipes of `clean` are sets of these."""

    title = "filters"
    views = _JUDGED

    min_bicleaner: float | None = option(
        None, share, "drop units with a lower Bicleaner score, or none", metavar="SCORE", views=STORE_VIEWS
    )
    deduplicate: bool | None = option(None, boolean, "keep only the first of equal pairs")
    language_check: str | None = option(
        None, choice("lenient", "lingua", "off"), "drop pairs in other languages; lingua is ALIA's strict test"
    )
    min_similarity: float | None = option(
        None, share, "drop pairs whose embeddings are less alike; 0 embeds nothing", metavar="SCORE"
    )
    model: str = option(DEFAULT_MODEL, text, "the embedding model, by name or folder", metavar="NAME")
    exclude_tests: tuple[str, ...] = option(
        (),
        files,
        "drop training rows that hold a sentence of this test set; may be repeated",
        metavar="FILE",
        views=VIEWS,
    )
