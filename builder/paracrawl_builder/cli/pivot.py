import argparse

from paracrawl_builder.cli.clean import add_inputs
from paracrawl_builder.cli.terminal import add_options, print_summaries
from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import Pair, language_code
from paracrawl_builder.options import Options
from paracrawl_builder.options.bitext import Bitext, Pivoting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument(
        "--into", default="spa", metavar="LANGUAGE", help="replaces the pair's first language (default: spa)"
    )
    parser.add_argument(
        "--server", required=True, metavar="URL", help="OpenAI-compatible, such as http://127.0.0.1:8000"
    )
    parser.add_argument("--server-model", required=True, metavar="NAME", help="the model, as the server names it")
    Pivoting.add_arguments(parser)
    add_options(parser, {"licence", "max_damaged", "store"})


def run(arguments: argparse.Namespace) -> None:
    from paracrawl_builder.bitext.inputs import find_inputs
    from paracrawl_builder.bitext.translator import Translator
    from paracrawl_builder.clean.pivot import pivot

    pair, into = Pair.parse(arguments.pair), language_code(arguments.into)
    if not into:
        raise OptionError(f"--into: {arguments.into!r} is not a language code")
    translator = Translator(arguments.server, arguments.server_model, pair.source, into, Pivoting.pick(vars(arguments)))
    inputs = find_inputs(arguments.inputs, pair, Bitext.pick(vars(arguments)).columns)
    entry = pivot(inputs, pair, translator, Options.from_arguments(arguments), arguments.out, not arguments.quiet)
    print_summaries([entry], arguments.out)
