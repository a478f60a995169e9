import argparse

from paracrawl_builder.commands.terminal import local_path
from paracrawl_builder.dataset.hub.publish import publish_folder
from paracrawl_builder.errors import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=local_path, metavar="OUT", help="a built folder")
    parser.add_argument("repo", metavar="REPO", help="such as user/name; the token is `hf auth login`'s, or HF_TOKEN")
    parser.add_argument("--public", action="store_true", help="let everyone see it; otherwise it is private")
    parser.add_argument("--dry-run", action="store_true", help="list what would go, and change nothing")


def run(arguments: argparse.Namespace) -> None:
    for line in publish_folder(arguments.out, arguments.repo, arguments.public, arguments.dry_run):
        print(printable(line), flush=True)
