import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path

from paracrawl_builder.commands.results import Built
from paracrawl_builder.commands.terminal import add_options, add_out, options_in, path_argument, say
from paracrawl_builder.core.options import Options, local_path
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.scope import LICENCE
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import PUBLISHED_VIEWS, PUBLISHED_WINDOW, Config, Pair
from paracrawl_builder.rows.shaping.window import WINDOW_TOKENS
from paracrawl_builder.sources.testsets.convert import read_testset
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.contexts.test_set import TestSet, TestSetContexts


def testset(files: Sequence[str], pair: Pair, split: str, documents: Path | None, out: Path, options: Options) -> Built:
    sources = [Source.at(file) for file in files]
    test_set = TestSet(read_testset(sources, pair, options[WINDOW_TOKENS] or PUBLISHED_WINDOW, documents), split)
    words = [*(source.label for source in sources), "--pair", str(pair), "--split", split]
    arguments = shlex.join([*words, "--documents", "DIR"] if documents else words)
    views = [TestSetContexts(name, test_set, arguments) for name in PUBLISHED_VIEWS]
    store = Store.beside(out, options)
    return Built.of(write_dataset([Plan.of(Config(pair, view.name), options, store, view) for view in views], out), out)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "WMT XML; both files of WMT SGML or of <d> documents; TSV of id, source and target; or ContraPro's JSON"
    parser.add_argument("files", nargs="+", metavar="FILE", help=about)
    parser.add_argument("--pair", required=True, help="such as eng-deu")
    add_out(parser)
    parser.add_argument("--split", choices=("validation", "test"), default="validation", help="(default: validation)")
    parser.add_argument(
        "--documents", type=path_argument, metavar="DIR", help="a contrastive set's texts, as ID.LANGUAGE"
    )
    add_options(parser, "rows", [WINDOW_TOKENS, LICENCE])


def run(arguments: argparse.Namespace) -> None:
    pair, options = Pair.parse(arguments.pair), options_in(arguments)
    say(testset(arguments.files, pair, arguments.split, arguments.documents, local_path(arguments.out), options))
