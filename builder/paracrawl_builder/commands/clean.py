import argparse
import os
from collections.abc import Sequence
from typing import Any

from paracrawl_builder.commands.keywords import takes
from paracrawl_builder.commands.results import Built
from paracrawl_builder.commands.terminal import add_options, add_out, keywords_in, say
from paracrawl_builder.core.options import AnyOptions, Options, StrPath, local_path
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.replacing import OVERWRITE
from paracrawl_builder.dataset.scope import WRITING_OPTIONS
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.rows.registry import row_options
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.sentences.cleaned import CleanedSentences, with_recipe
from paracrawl_builder.views.sentences.view import Sentences


def _filter_options() -> AnyOptions:
    return row_options(Sentences().columns(Options()))


def _options() -> AnyOptions:
    return [*CleanedSentences.options, *_filter_options(), *WRITING_OPTIONS, OVERWRITE]


@takes(_options())
def clean(
    inputs: StrPath | Sequence[StrPath], out: StrPath, *, pair: str, quiet: bool = False, **options: Any
) -> Built:
    """Merges, normalises, deduplicates and filters sentence pairs, into the config PAIR.sentences of the folder `out`.

    An input is TMX, TSV, CSV, either file of a Moses pair, an OPUS zip, Parquet, JSON, JSON Lines or a built folder.
    """
    folder, given = local_path(out), with_recipe(Options.parse(options, _options()))
    files = [os.fspath(each) for each in ([inputs] if isinstance(inputs, (str, os.PathLike)) else inputs)]
    if not files:
        raise OptionError("name an input to clean")
    view = CleanedSentences(files)
    plan = Plan.of(Config(Pair.parse(pair), view.name), given, Store.beside(folder, given), view)
    return Built.of(write_dataset([plan], folder, not quiet), folder)


def add_inputs(parser: argparse.ArgumentParser) -> None:
    about = "TMX, TSV, CSV, both files of a Moses pair, an OPUS zip, Parquet, JSON or JSON Lines, or a built folder"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=about)
    parser.add_argument("--pair", required=True, help="the inputs' languages, such as eng-deu")
    add_out(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT [INPUT ...] --pair PAIR --out OUT [options]"
    add_inputs(parser)
    add_options(parser, "cleaning", CleanedSentences.options)
    add_options(parser, "filters, in the order in which they apply", _filter_options())
    add_options(parser, "running", WRITING_OPTIONS)


def run(arguments: argparse.Namespace) -> None:
    say(clean(arguments.inputs, arguments.out, pair=arguments.pair, quiet=arguments.quiet, **keywords_in(arguments)))
