"""What the commands share: flags that are made from options, and printing."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from paracrawl_builder.core.options import (
    Option,
    Options,
    boolean,
    files,
    local_path,
    locations,
    name_list,
    several_files,
)
from paracrawl_builder.dataset.replacing import OVERWRITE
from paracrawl_builder.errors import OptionError, printable

_REPEATABLE = (name_list, locations, files)


def path_argument(text: str) -> Path:
    try:
        return local_path(text)
    except OptionError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, help="the dataset folder to make, or to add to")
    parser.add_argument("--quiet", action="store_true", help="show no progress bars")
    add_options(parser, "replacing", [OVERWRITE])


def add_options(
    parser: argparse.ArgumentParser, title: str, options: Iterable[Option[Any]], dash: bool = False
) -> None:
    """Those that the parser has already are left out. With `dash`, a flag may also have a single dash."""
    group, known = parser.add_argument_group(title), list(parser.get_default("options") or ())
    for option in (option for option in options if option not in known):
        known.append(option)
        style: dict[str, Any] = {
            "metavar": option.metavar,
            "action": "append" if option.parse in _REPEATABLE else "store",
        }
        if option.parse is several_files:
            style |= {"action": "extend", "nargs": "+"}
        if option.parse is boolean:
            style = {"action": "store_true" if option.default is False else argparse.BooleanOptionalAction}
        about = option.help if option.default in (None, False, ()) else f"{option.help} (default: {option.default})"
        flags = [option.flag, option.flag[1:]] if dash else [option.flag]
        group.add_argument(*flags, dest=option.name, default=None, help=about.replace("%", "%%"), **style)
    parser.set_defaults(options=known)


def keywords_in(arguments: argparse.Namespace) -> dict[str, Any]:
    return {option.name: getattr(arguments, option.name) for option in arguments.options}


def options_in(arguments: argparse.Namespace) -> Options:
    return Options.parse(keywords_in(arguments), arguments.options)


def say(result: object) -> None:
    print(printable(str(result)))
