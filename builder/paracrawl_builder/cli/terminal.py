"""What the commands share: the flags of those that write OUT, and printing."""

import argparse
import re
from collections.abc import Set
from pathlib import Path
from typing import TYPE_CHECKING

from paracrawl_builder.options import DEFINITIONS, GROUPS
from paracrawl_builder.options.definition import whole

if TYPE_CHECKING:
    from paracrawl_builder.output.entry import Entry

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters from the data must not reach a terminal."""
    return _CONTROLS.sub("\ufffd", text)


def local_path(text: str) -> Path:
    if "://" in text or not text:
        raise argparse.ArgumentTypeError("must be a path on a mounted file system")
    return Path(text).expanduser().absolute()


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=local_path, help="the dataset folder to make, or to add to")
    parser.add_argument("--quiet", action="store_true", help="show no progress bars")


def whole_number(text: str) -> int:
    return whole(0, 2**62)(text)


def add_options(parser: argparse.ArgumentParser, names: Set[str]) -> None:
    for group in GROUPS.values():
        group.add_arguments(parser, without=DEFINITIONS.keys() - names)


def print_summaries(entries: "list[Entry]", out: Path | None) -> None:
    from paracrawl_builder.output.summary import summary

    for entry in entries:
        print(
            printable(summary(entry.config, entry.tally, {name: each["rows"] for name, each in entry.splits.items()}))
        )
    if out:
        print(f"Report: {out / 'report.html'}")
