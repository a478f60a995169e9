import argparse
from collections.abc import Sequence
from typing import Any

from paracrawl_builder.commands.keywords import takes
from paracrawl_builder.commands.results import Built
from paracrawl_builder.commands.terminal import add_options, add_out, keywords_in, say
from paracrawl_builder.core.options import AnyOptions, Options, StrPath, local_path
from paracrawl_builder.dataset.dry_run import dry_run as planned_work
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.replacing import OVERWRITE
from paracrawl_builder.dataset.scope import WRITING_OPTIONS, all_options
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import PUBLISHED_VIEWS, Config
from paracrawl_builder.rows.registry import row_options
from paracrawl_builder.sources.raw import CORPUS_OPTIONS
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.registry import VIEWS


def _options() -> AnyOptions:
    return [*all_options(), OVERWRITE]


@takes(_options())
def build(
    configs: str | Sequence[str], out: StrPath, *, dry_run: bool = False, quiet: bool = False, **options: Any
) -> Built:
    """Builds configs from a TMX and a crawl, or from a store, into the dataset folder `out`.

    A config is PAIR.VIEW, and a bare pair stands for its three published views. A dry run changes nothing, and its
    result has the plan. `quiet` hides the progress bars.
    """
    folder, given = local_path(out), Options.parse(options, _options())
    names = [configs] if isinstance(configs, str) else configs
    if not names:
        raise OptionError("name a config, such as eng-deu.both_contexts")
    full = [each for name in names for each in ([name] if "." in name else [f"{name}.{v}" for v in PUBLISHED_VIEWS])]
    store = Store.beside(folder, given)
    plans = [Plan.of(config, given, store) for config in dict.fromkeys(map(Config.parse, full))]
    if dry_run:
        return Built(folder, {}, list(planned_work(plans, folder)))
    return Built.of(write_dataset(plans, folder, not quiet), folder)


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
    say(
        build(
            arguments.configs, arguments.out, dry_run=arguments.dry_run, quiet=arguments.quiet, **keywords_in(arguments)
        )
    )
