import argparse

from paracrawl_builder.commands.terminal import path_argument
from paracrawl_builder.core.options import name_list
from paracrawl_builder.files.disk import shown_size
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.paracrawl import fetch_files, find_files, missing_bytes
from paracrawl_builder.sources.raw import PARACRAWL


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pair", metavar="PAIR", help="such as eng-deu")
    parser.add_argument("--raw", type=path_argument, default="raw", help="the folder to fill (default: raw)")
    parser.add_argument("--collections", type=name_list, default=(), metavar="A,B", help="only these (all that exist)")
    parser.add_argument("--base", default=PARACRAWL, metavar="URL", help=f"or a mirror's (default: {PARACRAWL})")
    parser.add_argument("--dry-run", action="store_true", help="state the sizes, and fetch nothing")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")


def run(arguments: argparse.Namespace) -> None:
    wanted = find_files(Pair.parse(arguments.pair), arguments.base, arguments.collections)
    for name in wanted.absent:
        print(f"{'':>8}  crawl/{name} does not exist on the server")
    for file in wanted.files:
        print(f"{shown_size(file.size):>8}  {file.label}")
    missing = sum(missing_bytes(arguments.raw, file) for file in wanted.files)
    print(
        f"{shown_size(sum(file.size for file in wanted.files)):>8}  in all, of which {shown_size(missing)} to fetch",
        flush=True,
    )
    if not arguments.dry_run:
        fetch_files(arguments.raw, wanted.files, progress=not arguments.quiet)
        print(f"Next: paracrawl-context build {arguments.pair} --raw {arguments.raw} --out OUT")
