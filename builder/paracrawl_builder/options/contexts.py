from dataclasses import dataclass

from paracrawl_builder.names import CONTEXT_SIDES, CONTEXT_VIEWS, VIEWS
from paracrawl_builder.options.definition import Group, boolean, files, option, whole

PUBLISHED_WINDOW = 512
PUBLISHED_MAX_CONTEXTS = 1000


@dataclass(frozen=True)
class Contexts(Group):
    """How contexts are cut from pages."""

    title = "contexts"
    views = CONTEXT_VIEWS

    window: int = option(PUBLISHED_WINDOW, whole(1), "tokens of context")
    max_contexts: int = option(
        PUBLISHED_MAX_CONTEXTS, whole(1, 100_000), "most contexts kept for one sentence", views=tuple(CONTEXT_SIDES)
    )
    following: int = option(0, whole(0), "also keep this many tokens after the sentence")
    with_urls: bool = option(False, boolean, "also keep the URL of each context", views=tuple(CONTEXT_SIDES))
    site_boilerplate: int | None = option(None, whole(2, 1000), "drop lines that stand on N or more pages of one host")
    block_domains: tuple[str, ...] = option(
        (), files, "drop contexts from the domains listed, one to a line; may be repeated", metavar="FILE"
    )
    seed: int = option(0, whole(0), "seeds every random choice", views=VIEWS)


@dataclass(frozen=True)
class Shaping(Group):
    """What is done to contexts once they are cut, and so to prebuilt ones too."""

    title = "shaping"
    views = CONTEXT_VIEWS

    window_lines: int | None = option(None, whole(1), "keep only the last N lines of each context")
    drop_boilerplate: bool = option(False, boolean, "drop lines that look like menus, labels and addresses")
    mask_contacts: bool = option(False, boolean, "replace e-mail addresses and phone numbers by <email> and <phone>")
    block_words: tuple[str, ...] = option(
        (), files, "drop contexts with a word or phrase listed, one to a line; may be repeated", metavar="FILE"
    )
    single_context: bool = option(False, boolean, "keep only rows with one context a side")
    draw: bool = option(False, boolean, "the paper's training draw: one context a side, of 1 to 256 tokens")
    epoch: int = option(0, whole(0), "which draw; a stream adds what `set_epoch` is given")
    as_list: bool = option(False, boolean, "give contexts as a list instead of joining them by |||")
