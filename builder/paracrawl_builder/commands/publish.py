import argparse

from paracrawl_builder.core.options import StrPath, local_path
from paracrawl_builder.dataset.hub.publish import Published, publish_folder


def publish(
    out: StrPath, repo: str, *, public: bool = False, dry_run: bool = False, token: str | None = None
) -> Published:
    """Uploads a built folder to a dataset repository on the Hub, such as user/name. After a failure, call it again.

    A new repository is private, and a public one is refused, unless `public` is given. A dry run changes nothing, and
    says what it would. The token is by default that of `hf auth login`, or HF_TOKEN.
    """
    return publish_folder(local_path(out), repo, public, dry_run, token)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="a built folder")
    parser.add_argument("repo", metavar="REPO", help="such as user/name; the token is `hf auth login`'s, or HF_TOKEN")
    parser.add_argument("--public", action="store_true", help="let everyone see it; otherwise it is private")
    parser.add_argument("--dry-run", action="store_true", help="list what would go, and change nothing")


def run(arguments: argparse.Namespace) -> None:
    publish(arguments.out, arguments.repo, public=arguments.public, dry_run=arguments.dry_run)
