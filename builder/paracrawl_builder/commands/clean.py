import argparse
from collections.abc import Sequence
from pathlib import Path

from paracrawl_builder.commands.terminal import add_options, add_out, options_in, print_summaries
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.scope import WRITING_OPTIONS
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.rows.registry import row_options
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.sentences.cleaned import CleanedSentences, with_recipe
from paracrawl_builder.views.sentences.view import Sentences


def clean(inputs: Sequence[str], pair: Pair, out: Path, options: Options, shows_progress: bool = False) -> list[Entry]:
    view, options = CleanedSentences(inputs), with_recipe(options)
    return write_dataset(
        [Plan.of(Config(pair, view.name), options, Store.beside(out, options), view)], out, shows_progress
    )


def add_inputs(parser: argparse.ArgumentParser) -> None:
    about = "TMX, TSV, CSV, both files of a Moses pair, an OPUS zip, Parquet, JSON or JSON Lines, or a built folder"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=about)
    parser.add_argument("--pair", required=True, help="the inputs' languages, such as eng-deu")
    add_out(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT [INPUT ...] --pair PAIR --out OUT [options]"
    add_inputs(parser)
    add_options(parser, "cleaning", CleanedSentences.options)
    add_options(parser, "filters, in the order in which they apply", row_options(Sentences().columns(Options())))
    add_options(parser, "running", WRITING_OPTIONS)


def run(arguments: argparse.Namespace) -> None:
    entries = clean(
        arguments.inputs, Pair.parse(arguments.pair), arguments.out, options_in(arguments), not arguments.quiet
    )
    print_summaries(entries, arguments.out)
