"""`--needs`."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.groups import owners_of
from paracrawl_builder.core.options import Option, name_list
from paracrawl_builder.languages import base_code
from paracrawl_builder.names import Pair
from paracrawl_builder.rows.filters.needs.rules import RULES
from paracrawl_builder.rows.filters.needs.words import table
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage


def _kinds(value: Any) -> tuple[str, ...]:
    kinds = name_list(value)
    if not kinds or not set(kinds) <= RULES.keys():
        raise ValueError(f"must be one or more of {', '.join(RULES)}")
    return kinds


@dataclass(frozen=True)
class Needs(Stage):
    """A row of several sentences stays whole if any of them needs its context."""

    kinds: tuple[str, ...]
    pair: Pair
    option = Option("needs", _kinds, (), "keep only rows whose translation depends on the context", ",".join(RULES))
    reason: ClassVar = "needs no context"
    reads_contexts = False

    @classmethod
    def of(cls, value: tuple[str, ...], request: Request) -> Stage:
        if why := cls.why_not(request.config.pair):
            request.refuse(cls.option, why)
        return cls(value, request.config.pair)

    @staticmethod
    def why_not(pair: Pair) -> str | None:
        languages = list(map(base_code, pair.languages))
        if unknown := [language for language in languages if language not in table()]:
            return f"it has no words of {' or '.join(unknown)}, only of {', '.join(table())}"
        return None if languages.count("eng") == 1 else "it compares English with another language"

    @property
    def depends_on(self) -> Any:
        return self.kinds, [table()[base_code(language)] for language in self.pair.languages]

    def apply(self, rows: Rows) -> Rows:
        owners = owners_of(rows.pair_counts)[self.are_met(*rows.pairs)]
        return rows.without(np.bincount(owners, minlength=len(rows)) == 0, self.reason)

    def are_met(self, source: pa.Array, target: pa.Array) -> np.ndarray:
        sides = dict(zip(map(base_code, self.pair.languages), (source, target), strict=True))
        english = sides.pop("eng")
        ((language, other),) = sides.items()
        return np.logical_or.reduce([RULES[kind](english, other, language) for kind in self.kinds])
