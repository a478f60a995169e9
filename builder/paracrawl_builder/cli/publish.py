import argparse

from paracrawl_builder.cli.terminal import local_path, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=local_path, metavar="OUT", help="a built folder")
    parser.add_argument("repo", metavar="REPO", help="such as user/name; the token is `hf auth login`'s, or HF_TOKEN")
    parser.add_argument("--public", action="store_true", help="let everyone see it; otherwise it is private")
    parser.add_argument("--dry-run", action="store_true", help="list what would go, and change nothing")


def run(arguments: argparse.Namespace) -> None:
    from paracrawl_builder.hub.publish import publish

    for line in publish(arguments.out, arguments.repo, arguments.public, arguments.dry_run):
        print(printable(line), flush=True)
