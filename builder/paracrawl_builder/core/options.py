"""An option is defined once, for Python and the command line. Its scope is whatever lists it among its `options`."""

import difflib
import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from paracrawl_builder.errors import OptionError

T = TypeVar("T")
StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Option(Generic[T]):
    name: str
    parse: Callable[[Any], T]  # takes a Python value or command-line text, and raises ValueError
    default: T
    help: str
    metavar: str = "N"
    spelled: str | None = None  # its flag, if that is not its name
    keyed: bool = True  # False if its value alone does not tell what rows come out, as a path does not

    @property
    def flag(self) -> str:
        return self.spelled or "--" + self.name.replace("_", "-")

    def public_flags(self, value: Any) -> str:
        """For a card or a report, which must not name this machine's paths."""
        if isinstance(value, bool):
            return self.flag if value else self.flag.replace("--", "--no-", 1)
        values = list(value) if isinstance(value, tuple) else [value]
        if self.parse in (location, locations):
            values = [self.flag.lstrip("-").upper() for _ in values]
        elif self.parse in (files, several_files) or os.path.exists(str(value)):
            values = [os.path.basename(os.path.normpath(str(each).partition("?")[0])) for each in values]
        return " ".join(f"{self.flag} {shlex.quote(str(each))}" for each in values)


@dataclass(frozen=True)
class Options:
    """The values that differ from their defaults, by name."""

    given: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, keywords: Mapping[str, Any], known: Iterable[Option[Any]]) -> "Options":
        """None means the default."""
        by_name, given = {option.name: option for option in known}, {}
        for name, value in keywords.items():
            if name not in by_name:
                flag = "--" + name.replace("_", "-")
                close = [each for each in by_name if by_name[each].flag == flag] or difflib.get_close_matches(
                    name, by_name, 1
                )
                raise OptionError(f"there is no option {name!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
            try:
                if value is not None and (parsed := by_name[name].parse(value)) != by_name[name].default:
                    given[name] = parsed
            except (TypeError, ValueError) as error:
                raise OptionError(f"{name}={value!r}: {error}") from None
        return cls(given)

    def __getitem__(self, option: Option[T]) -> T:
        return self.given.get(option.name, option.default)

    def __contains__(self, option: Option[Any]) -> bool:
        return option.name in self.given

    def __or__(self, other: "Options") -> "Options":
        return Options({**self.given, **other.given})

    def having(self, option: Option[T], value: T) -> "Options":
        return self | Options({option.name: value})

    def only(self, options: Iterable[Option[Any]]) -> "Options":
        return Options({option.name: self[option] for option in options if option in self})

    def without(self, options: Iterable[Option[Any]]) -> "Options":
        unwanted = {option.name for option in options}
        return Options({name: value for name, value in self.given.items() if name not in unwanted})

    def files(self, options: Iterable[Option[Any]]) -> list[str]:
        """That these options name."""
        return [path for option in options if option.parse is files for path in self[option]]

    def refuse(self, options: Iterable[Option[Any]], who: object, why: str) -> None:
        """Raises if any of these is given. No option is accepted and ignored."""
        if unwanted := self.only(options).given:
            raise OptionError(f"{who} cannot honour {', '.join(unwanted)}: {why}")


AnyOptions = Sequence[Option[Any]]


def switch(name: str, help: str) -> Option[bool]:
    return Option(name, boolean, False, help)


def choice(name: str, allowed: Sequence[str], default: T, help: str) -> Option[str | T]:
    def parse(value: Any) -> str:
        if value not in allowed:
            raise ValueError(f"must be one of {', '.join(allowed)}")
        return str(value)

    return Option(name, parse, default, help, "|".join(allowed))


def list_files(name: str, help: str) -> Option[tuple[str, ...]]:
    return Option(name, files, (), f"{help}; may be repeated", "FILE", keyed=False)


def boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be True or False")
    return value


def text(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError("must be text")
    return value


def whole(least: int, most: int = 2**31 - 1) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if not re.fullmatch(r"\d+", str(value)) or not least <= int(value) <= most:
            raise ValueError(f"must be a whole number from {least} to {most:,}")
        return int(value)

    return parse


def share(value: Any) -> float:
    if not 0 <= float(value) <= 1:
        raise ValueError("must be a number from 0 to 1")
    return float(value)


def byte_size(value: Any) -> int:
    """From a number, or from text such as 4GB, 4G or 512MiB."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([KMGT])(I?))?B?", str(value).upper())
    if not found:
        raise ValueError("must be a size such as 4GB")
    number, prefix, is_binary = found.groups()
    return int(float(number) * (1024 if is_binary else 1000) ** " KMGT".index(prefix or " "))


def location(value: Any) -> str:
    """A URL as it is, or a local path made absolute, so that it means the same to every worker."""
    path = text(os.fspath(value))
    return path.rstrip("/") if "://" in path else os.path.abspath(os.path.expanduser(path))


def local_path(value: StrPath) -> Path:
    if "://" in os.fspath(value) or not os.fspath(value):
        raise OptionError(f"{os.fspath(value)!r} must be a path on a mounted file system")
    return Path(value).expanduser().absolute()


def locations(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(location, [value] if isinstance(value, (str, os.PathLike)) else value)))


def files(value: Any) -> tuple[str, ...]:
    """As `locations`, for files that a card may call by their names."""
    return locations(value)


def several_files(value: Any) -> tuple[str, ...]:
    """As `files`, where one flag takes several."""
    return locations(value)


def name_list(value: Any) -> tuple[str, ...]:
    """A list of names, or names with commas between them."""
    items = [value] if isinstance(value, str) else value
    return tuple(sorted({name.strip() for item in items for name in text(item).split(",") if name.strip()}))
