import argparse
from collections.abc import Sequence
from pathlib import Path

from paracrawl_builder.commands.terminal import add_options, add_out, options_in, print_summaries
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.scope import WRITING_OPTIONS, all_options
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.names import PUBLISHED_VIEWS, Config
from paracrawl_builder.rows.registry import row_options
from paracrawl_builder.sources.raw import CORPUS_OPTIONS
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.registry import VIEWS


def build(names: Sequence[str], out: Path, options: Options, shows_progress: bool = False) -> list[Entry]:
    """A bare pair stands for its three published views."""
    full = [each for name in names for each in ([name] if "." in name else [f"{name}.{v}" for v in PUBLISHED_VIEWS])]
    store = Store.beside(out, options)
    plans = [Plan.of(config, options, store) for config in dict.fromkeys(map(Config.parse, full))]
    return write_dataset(plans, out, shows_progress)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s CONFIG [CONFIG ...] --raw RAW --out OUT [options]"
    about = f"PAIR.VIEW, or a pair for its three published views. Views: {', '.join(VIEWS.names)}"
    parser.add_argument("configs", nargs="+", metavar="CONFIG", help=about)
    add_out(parser)
    add_options(parser, "raw sources", CORPUS_OPTIONS)
    add_options(parser, "shaping and filters, in the order in which they apply", row_options())
    add_options(parser, "running", WRITING_OPTIONS)
    add_options(parser, "views", all_options())


def run(arguments: argparse.Namespace) -> None:
    print_summaries(build(arguments.configs, arguments.out, options_in(arguments), not arguments.quiet), arguments.out)
