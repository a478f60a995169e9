import argparse

from paracrawl_builder.cli.terminal import add_options, add_out, print_summaries
from paracrawl_builder.names import Pair
from paracrawl_builder.options import DEFINITIONS, Options, views_of
from paracrawl_builder.options.bitext import Bitext, Cleaning


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="TMX, TSV, both files of a Moses pair, an OPUS zip, Parquet, JSON Lines, or a built folder",
    )
    parser.add_argument("--pair", required=True, help="the inputs' languages, such as eng-deu")
    add_out(parser)
    Bitext.add_arguments(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT [INPUT ...] --pair PAIR --out OUT [options]"
    add_inputs(parser)
    Cleaning.add_arguments(parser)
    add_options(parser, {name for name in DEFINITIONS if "sentences" in views_of(name)} - {"seed"})


def run(arguments: argparse.Namespace) -> None:
    from paracrawl_builder.bitext.inputs import find_inputs
    from paracrawl_builder.clean.run import clean

    pair, cleaning, options = (
        Pair.parse(arguments.pair),
        Cleaning.pick(vars(arguments)),
        Options.from_arguments(arguments),
    )
    inputs = find_inputs(arguments.inputs, pair, Bitext.pick(vars(arguments)).columns)
    print_summaries([clean(inputs, pair, cleaning, options, arguments.out, not arguments.quiet)], arguments.out)
