"""Every option of `build` and `load_dataset`. Imports nothing heavy, so that `--help` is quick."""

import argparse
import difflib
import os
import shlex
from dataclasses import Field, dataclass, field, fields
from typing import Any

from paracrawl_builder.errors import OptionError
from paracrawl_builder.options.contexts import Contexts, Shaping
from paracrawl_builder.options.definition import Group, files, flag_of, location, locations
from paracrawl_builder.options.documents import Documents, Paragraphs, Splits
from paracrawl_builder.options.filters import Filters
from paracrawl_builder.options.running import Running
from paracrawl_builder.options.sources import Sources
from paracrawl_builder.options.titles import Titles


@dataclass(frozen=True)
class Options:
    sources: Sources = field(default_factory=Sources)
    contexts: Contexts = field(default_factory=Contexts)
    shaping: Shaping = field(default_factory=Shaping)
    filters: Filters = field(default_factory=Filters)
    paragraphs: Paragraphs = field(default_factory=Paragraphs)
    documents: Documents = field(default_factory=Documents)
    splits: Splits = field(default_factory=Splits)
    titles: Titles = field(default_factory=Titles)
    running: Running = field(default_factory=Running)

    @classmethod
    def of(cls, **keywords: Any) -> "Options":
        """From flat keywords, as `load_dataset` takes them. None means the default."""
        for name in sorted(keywords.keys() - DEFINITIONS.keys()):
            close = difflib.get_close_matches(name, DEFINITIONS, 1)
            raise OptionError(f"there is no option {name!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
        picked: dict[str, Any] = {name: group.pick(keywords) for name, group in GROUPS.items()}
        return cls(**picked)

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> "Options":
        return cls.of(**{name: getattr(arguments, name, None) for name in DEFINITIONS})

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults and can change the rows."""
        groups = (getattr(self, name) for name in GROUPS if name != "running")
        return {name: value for group in groups for name, value in group.changed().items()}

    def replace(self, **keywords: Any) -> "Options":
        return Options.of(**{**self.running.changed(), **self.changed(), **keywords})

    def for_view(self, view: str) -> "Options":
        """Without the options that the view does not honour."""
        return self.replace(**{name: None for name in self.changed() if view not in views_of(name)})

    def check_honoured(self, views: set[str]) -> None:
        for name in self.changed():
            if not views & set(views_of(name)):
                raise OptionError(
                    f"{name} is an option of {', '.join(views_of(name))}, not of {', '.join(sorted(views))}"
                )

    def listed_files(self) -> list[str]:
        changed = self.changed().items()
        return [path for name, paths in changed if DEFINITIONS[name].metadata["parse"] is files for path in paths]

    def public_flags(self) -> str:
        """The changed options as a command line for a card or a report, which must not name this machine's paths."""
        return " ".join(flags_of(DEFINITIONS[name], value) for name, value in self.changed().items())


def flags_of(option: Field[Any], value: Any) -> str:
    flag = flag_of(option)
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-", 1)
    values = value if isinstance(value, tuple) else (value,)
    if option.metadata["parse"] in (location, locations):
        values = (flag.lstrip("-").upper(),) * len(values)
    elif option.metadata["parse"] is files or os.path.isdir(str(value)):
        values = tuple(os.path.basename(os.path.normpath(str(each).partition("?")[0])) for each in values)
    return " ".join(f"{flag} {shlex.quote(str(each))}" for each in values)


GROUPS: dict[str, type[Group]] = {each.name: each.type for each in fields(Options)}  # type: ignore[misc]
DEFINITIONS = {each.name: each for group in GROUPS.values() for each in fields(group)}
_VIEWS = {each.name: each.metadata["views"] or group.views for group in GROUPS.values() for each in fields(group)}

# What can be done to rows alone. Every other option needs the pages or the TMX.
ROW_OPTIONS = {
    *(each.name for each in fields(Shaping)),
    *("window", "max_contexts", "seed", "block_domains"),
    *("min_bicleaner", "language_check", "min_similarity", "model", "exclude_tests"),
}


def views_of(name: str) -> tuple[str, ...]:
    return _VIEWS[name]
