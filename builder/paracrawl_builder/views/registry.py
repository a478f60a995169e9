"""Every view, by the name that it has in a config."""

from paracrawl_builder.core.registry import Registry
from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import PUBLISHED_VIEWS, Config, Pair
from paracrawl_builder.views.contexts.aligned import AlignedContexts
from paracrawl_builder.views.contexts.published import PublishedContexts
from paracrawl_builder.views.documents import Documents
from paracrawl_builder.views.paragraphs.view import Paragraphs
from paracrawl_builder.views.sentences.view import Sentences
from paracrawl_builder.views.titles import Titles
from paracrawl_builder.views.view import View

VIEWS: Registry[View] = Registry(
    *map(PublishedContexts, PUBLISHED_VIEWS), AlignedContexts(), Paragraphs(), Documents(), Sentences(), Titles()
)


def sentence_names(config: Config) -> list[str]:
    """Also of a view that is not registered here, since a folder may hold one."""
    view = VIEWS.get(config.view)
    return list(view.side_names(config.pair).values() if view else config.pair.languages)


def reverse_of(config: Config) -> Config:
    """`eng-deu.trg_contexts` for `deu-eng.src_contexts`."""
    return Config(Pair(config.pair.target, config.pair.source), view_of(config).reverse)


def view_of(config: Config) -> View:
    if view := VIEWS.get(config.view):
        return view
    raise OptionError(f"{config} is not PAIR.VIEW, such as eng-deu.both_contexts. Views: {', '.join(VIEWS.names)}")
