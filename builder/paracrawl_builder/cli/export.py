import argparse

from paracrawl_builder.cli.reading import add_dataset, read_rows
from paracrawl_builder.cli.terminal import add_options, local_path
from paracrawl_builder.options import ROW_OPTIONS
from paracrawl_builder.options.contexts import Contexts

FORMATS = ("dual-encoder", "moses", "g-transformer", "chat", "per-line")
SIDES = ("source", "target")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    parser.add_argument("--format", required=True, choices=FORMATS)
    parser.add_argument(
        "--to",
        required=True,
        type=local_path,
        metavar="FILE",
        help="compressed if it ends in .gz, .zst, .xz or .bz2; moses and g-transformer add each language to the name",
    )
    parser.add_argument("--side", choices=SIDES, help="whose context is written (the first that has one)")
    add_options(parser, ROW_OPTIONS)


def run(arguments: argparse.Namespace) -> None:
    from paracrawl_builder.export.formats import export

    config, batches = read_rows(arguments)
    side = SIDES.index(arguments.side) if arguments.side else None
    count, paths = export(batches, config, arguments.format, arguments.to, side, Contexts(arguments.window).window)
    print(f"Wrote {count:,} sentence pairs to {', '.join(map(str, paths))}")
