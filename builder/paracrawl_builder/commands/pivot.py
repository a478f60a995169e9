import argparse
from collections.abc import Sequence
from pathlib import Path

from paracrawl_builder.commands.clean import add_inputs
from paracrawl_builder.commands.results import Built
from paracrawl_builder.commands.terminal import add_options, options_in, say
from paracrawl_builder.core.options import local_path
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.scope import LICENCE
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.errors import OptionError
from paracrawl_builder.languages import language_code
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.store.store import STORE, Store
from paracrawl_builder.views.sentences.pivoted import PivotedSentences
from paracrawl_builder.views.sentences.translator import Translator


def pivot(inputs: Sequence[str], pair: Pair, translator: Translator, out: Path, shows_progress: bool = False) -> Built:
    if translator.target in pair.languages:
        raise OptionError(f"--into must be a third language, not one of {pair}")
    view, options = PivotedSentences(inputs, pair, translator), translator.options
    config = Config(Pair(translator.target, pair.target), view.name)
    return Built.of(
        write_dataset([Plan.of(config, options, Store.beside(out, options), view)], out, shows_progress), out
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("--into", default="spa", metavar="LANGUAGE", help="replaces the pair's first (default: spa)")
    parser.add_argument(
        "--server", required=True, metavar="URL", help="OpenAI-compatible, such as http://127.0.0.1:8000"
    )
    parser.add_argument("--server-model", required=True, metavar="NAME", help="the model, as the server names it")
    add_options(parser, "translating", [*PivotedSentences.options, LICENCE, STORE])


def run(arguments: argparse.Namespace) -> None:
    pair, into = Pair.parse(arguments.pair), language_code(arguments.into)
    if not into:
        raise OptionError(f"--into: {arguments.into!r} is not a language code")
    translator = Translator(arguments.server, arguments.server_model, pair.source, into, options_in(arguments))
    say(pivot(arguments.inputs, pair, translator, local_path(arguments.out), not arguments.quiet))
