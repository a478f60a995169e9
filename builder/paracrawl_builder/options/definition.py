"""How an option is defined once, for Python keywords and for the command line."""

import argparse
import os
import re
from collections.abc import Callable, Container
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import VIEWS

Parser = Callable[[Any], Any]
G = TypeVar("G", bound="Group")


def option(
    default: Any,
    parse: Parser,
    help: str,
    *,
    metavar: str | None = None,
    flag: str | None = None,
    views: tuple[str, ...] | None = None,
) -> Any:
    """A field of a `Group`. `parse` takes a Python value or command-line text, and raises ValueError.

    `views` are those that honour the option, if they are not the group's.
    """
    about = {"parse": parse, "help": help, "metavar": metavar, "flag": flag, "views": views}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class Group:
    """Options that belong together. Values are parsed and checked when the group is made."""

    title: ClassVar[str]
    views: ClassVar[tuple[str, ...]] = VIEWS

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            try:
                object.__setattr__(self, each.name, each.default if value is None else each.metadata["parse"](value))
            except (TypeError, ValueError) as error:
                raise OptionError(f"{each.name}={value!r}: {error}") from None

    @classmethod
    def pick(cls: type[G], keywords: dict[str, Any]) -> G:
        return cls(**{each.name: keywords[each.name] for each in fields(cls) if each.name in keywords})

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser, without: Container[str] = (), dash: bool = False) -> None:
        """With `dash`, each flag may also be spelled with a single dash."""
        group = parser.add_argument_group(cls.title)
        for each in (each for each in fields(cls) if each.name not in without):
            about, flag = each.metadata, flag_of(each)
            shown = each.default is not None and each.default is not False and each.default != ()
            text = (about["help"] + (f" (default: {each.default})" if shown else "")).replace("%", "%%")
            style: dict[str, Any] = {"metavar": about["metavar"] or getattr(about["parse"], "metavar", "N")}
            if about["parse"] is boolean:
                style = {"action": "store_true" if each.default is False else argparse.BooleanOptionalAction}
            elif about["parse"] in (names, locations, files):
                style["action"] = "append"
            group.add_argument(flag, *[flag[1:]] * dash, dest=each.name, default=None, help=text, **style)


def flag_of(option: Field[Any]) -> str:
    return option.metadata["flag"] or "--" + option.name.replace("_", "-")


def boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be True or False")
    return value


def text(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError("must be text")
    return value


def whole(least: int, most: int = 2**31 - 1) -> Parser:
    def parse(value: Any) -> int:
        if not re.fullmatch(r"\d+", str(value)) or not least <= int(value) <= most:
            raise ValueError(f"must be a whole number from {least} to {most:,}")
        return int(value)

    return parse


def share(value: Any) -> float:
    if not 0 <= float(value) <= 1:
        raise ValueError("must be a number from 0 to 1")
    return float(value)


class choice:
    def __init__(self, *allowed: str) -> None:
        self.allowed = allowed
        self.metavar = "|".join(allowed)

    def __call__(self, value: Any) -> str:
        if value not in self.allowed:
            raise ValueError(f"must be one of {', '.join(self.allowed)}")
        return str(value)


def size(value: Any) -> int:
    """Bytes, from a number or from text such as 4GB, 4G or 512MiB."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([KMGT])(I?))?B?", str(value).upper())
    if not found:
        raise ValueError("must be a size such as 4GB")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " KMGT".index(found[2] or " "))


def location(value: Any) -> str:
    """A URL as it is, or a local path made absolute, so that it means the same to every worker."""
    path = text(os.fspath(value))
    return path.rstrip("/") if "://" in path else os.path.abspath(os.path.expanduser(path))


def locations(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(location, [value] if isinstance(value, (str, os.PathLike)) else value)))


def files(value: Any) -> tuple[str, ...]:
    """As `locations`, for files whose content is part of the option: a change in them changes the result."""
    return locations(value)


def names(value: Any) -> tuple[str, ...]:
    """A list of names, or names with commas between them."""
    items = [value] if isinstance(value, str) else value
    return tuple(sorted({name.strip() for item in items for name in text(item).split(",") if name.strip()}))
