import argparse

from paracrawl_builder.cli.terminal import add_options, add_out, local_path, print_summaries
from paracrawl_builder.names import Pair
from paracrawl_builder.options import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="WMT XML; both files of WMT SGML or of <d> documents; TSV of id, source and target; or ContraPro's JSON",
    )
    parser.add_argument("--pair", required=True, help="such as eng-deu")
    add_out(parser)
    parser.add_argument("--split", choices=("validation", "test"), default="validation", help="(default: validation)")
    parser.add_argument("--documents", type=local_path, metavar="DIR", help="a contrastive set's texts, as ID.LANGUAGE")
    add_options(parser, {"window", "licence"})


def run(arguments: argparse.Namespace) -> None:
    from paracrawl_builder.build.testset import add_testset

    pair, options = Pair.parse(arguments.pair), Options.from_arguments(arguments)
    entries = add_testset(arguments.files, pair, arguments.split, arguments.documents, options, arguments.out)
    print_summaries(entries, arguments.out)
