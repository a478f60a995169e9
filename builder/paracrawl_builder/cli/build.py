import argparse

from paracrawl_builder.cli.terminal import add_options, add_out, print_summaries
from paracrawl_builder.names import VIEWS, expand_configs
from paracrawl_builder.options import DEFINITIONS, Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s CONFIG [CONFIG ...] --raw RAW --out OUT [options]"
    views = ", ".join(view for view in VIEWS if view != "sentences")
    parser.add_argument(
        "configs",
        nargs="+",
        metavar="CONFIG",
        help=f"PAIR.VIEW, or a pair for its three published views. Views: {views}",
    )
    add_out(parser)
    add_options(parser, DEFINITIONS.keys())


def run(arguments: argparse.Namespace) -> None:
    from paracrawl_builder.build.run import build

    configs, options = expand_configs(arguments.configs), Options.from_arguments(arguments)
    print_summaries(build(configs, options, arguments.out, progress=not arguments.quiet), arguments.out)
