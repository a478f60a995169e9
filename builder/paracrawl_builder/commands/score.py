import argparse
from collections.abc import Sequence
from typing import Literal

import pyarrow as pa

from paracrawl_builder.commands.reading import add_dataset, batches_of, loader_for_text, only_config, rows_of
from paracrawl_builder.commands.terminal import say
from paracrawl_builder.core.options import Options, StrPath
from paracrawl_builder.dataset.contrastive import VARIANTS, Accuracy, accuracy_of, read_scores
from paracrawl_builder.dataset.loading.prebuilt import Prebuilt
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.source import Source


def score(
    dataset: StrPath,
    config: str | None = None,
    *,
    scores: Sequence[float],
    better: Literal["higher", "lower"] | None = None,
    split: str | None = None,
) -> Accuracy:
    """The accuracy on a contrastive set, from a score for each example's reference and then for each of its variants.

    `better` is needed unless the scores are plainly log-probabilities or losses.
    """
    if better not in (None, "higher", "lower"):
        raise OptionError(f"better={better!r}: must be higher or lower")
    # The views of one pair have the same examples.
    loader = loader_for_text(Prebuilt(only_config(dataset, config, among_views=True), dataset), Options())
    if VARIANTS not in loader.pipeline.schema.names:
        raise InputError(
            f"{loader.config} has no variants of its target sentences: `testset` makes them of a contrastive set"
        )
    return accuracy_of(pa.concat_batches(list(batches_of(rows_of(loader, split), Tally()))), scores, better)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    parser.add_argument("--scores", required=True, metavar="FILE", help="a number for each line that `export` wrote")
    about = "which scores win (higher if none is positive, lower if they look like losses)"
    parser.add_argument("--better", choices=("higher", "lower"), help=about)


def run(arguments: argparse.Namespace) -> None:
    scores = read_scores(Source.at(arguments.scores))
    say(score(arguments.dataset, arguments.config, scores=scores, better=arguments.better, split=arguments.split))
