import argparse
from collections.abc import Sequence

import pyarrow as pa

from paracrawl_builder.commands.reading import add_dataset, batches_of, configs_in, loader_for_text, rows_of
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.contrastive import VARIANTS, Accuracy, accuracy_of, read_scores
from paracrawl_builder.dataset.loading.prebuilt import Prebuilt
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import InputError, OptionError, printable
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import Config


def score(
    dataset: str, config: str, scores: Sequence[float], better: str | None = None, split: str | None = None
) -> Accuracy:
    """One score for each example's reference, followed by one for each of its variants."""
    if better not in (None, "higher", "lower"):
        raise OptionError(f"better={better!r}: must be higher or lower")
    loader = loader_for_text(Prebuilt(Config.parse(config), dataset), Options())
    if VARIANTS not in loader.pipeline.schema.names:
        raise InputError(f"{config} has no variants of its target sentences: `testset` makes them of a contrastive set")
    return accuracy_of(pa.concat_batches(list(batches_of(rows_of(loader, split), Tally()))), scores, better)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    parser.add_argument("--scores", required=True, metavar="FILE", help="a number for each line that `export` wrote")
    about = "which scores win (higher if none is positive, lower if they look like losses)"
    parser.add_argument("--better", choices=("higher", "lower"), help=about)


def run(arguments: argparse.Namespace) -> None:
    names = [arguments.config] if arguments.config else configs_in(arguments.dataset)
    if len({Config.parse(name).pair for name in names}) > 1:  # the views of one pair have the same examples
        raise OptionError(f"name one of the configs: {', '.join(names)}")
    scores = read_scores(Source.at(arguments.scores))
    accuracy = score(arguments.dataset, names[0], scores, arguments.better, arguments.split)
    print(printable(str(accuracy)))
