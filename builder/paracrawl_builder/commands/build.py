import argparse
from collections.abc import Sequence
from pathlib import Path

from paracrawl_builder.commands.terminal import add_options, add_out, options_in, print_summaries
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.dry_run import dry_run
from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.scope import WRITING_OPTIONS, all_options
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.errors import printable
from paracrawl_builder.names import PUBLISHED_VIEWS, Config
from paracrawl_builder.rows.registry import row_options
from paracrawl_builder.sources.raw import CORPUS_OPTIONS
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.registry import VIEWS


def build(names: Sequence[str], out: Path, options: Options, shows_progress: bool = False) -> list[Entry]:
    return write_dataset(plans_of(names, out, options), out, shows_progress)


def plans_of(names: Sequence[str], out: Path, options: Options) -> list[Plan]:
    """A bare pair stands for its three published views."""
    full = [each for name in names for each in ([name] if "." in name else [f"{name}.{v}" for v in PUBLISHED_VIEWS])]
    store = Store.beside(out, options)
    return [Plan.of(config, options, store) for config in dict.fromkeys(map(Config.parse, full))]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s CONFIG [CONFIG ...] --raw RAW --out OUT [options]"
    about = f"PAIR.VIEW, or a pair for its three published views. Views: {', '.join(VIEWS.names)}"
    parser.add_argument("configs", nargs="+", metavar="CONFIG", help=about)
    add_out(parser)
    about = "state the inputs, what the store has, and an estimate of disk and core-hours; change nothing"
    parser.add_argument("--dry-run", action="store_true", help=about)
    add_options(parser, "raw sources", CORPUS_OPTIONS)
    add_options(parser, "shaping and filters, in the order in which they apply", row_options())
    add_options(parser, "running", WRITING_OPTIONS)
    add_options(parser, "views", all_options())


def run(arguments: argparse.Namespace) -> None:
    names, out, options = arguments.configs, arguments.out, options_in(arguments)
    if not arguments.dry_run:
        print_summaries(build(names, out, options, not arguments.quiet), out)
        return
    for line in dry_run(plans_of(names, out, options), out):
        print(printable(line), flush=True)
