"""What a stage of the pipeline is, and the few kinds that there are."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import is_list
from paracrawl_builder.core.options import Option, Options, whole
from paracrawl_builder.engine import Runner, Runs
from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import SIDES, Config
from paracrawl_builder.rows.rows import Rows

SEED = Option("seed", whole(0), 0, "seeds the choice among contexts, the draw and the splits")


@dataclass(frozen=True)
class Request:
    """What a stage may look at when it is made."""

    config: Config
    options: Options
    made: Options  # the limits that the rows keep already
    earlier: "tuple[Stage, ...]"

    def refuse(self, option: Option[Any], why: str) -> NoReturn:
        raise OptionError(f"{self.config} cannot honour {option.name}: {why}")


class Stage(ABC):
    """A frozen dataclass, which is sent to every worker. Its fields are all that its work depends on."""

    name: ClassVar[str]
    version: ClassVar = 1  # raise it when the same fields would give other rows
    option: ClassVar[Option[Any]]  # asks for the stage
    other_options: ClassVar[tuple[Option[Any], ...]] = ()  # honoured only with that
    spare_columns: ClassVar[tuple[str, ...]] = ()  # that a view should render for it, though they are not written

    reads_contexts: ClassVar = True
    keeps_rows: ClassVar = False  # gives one row for each, so that rows can be counted and skipped without it
    drops_sentences: ClassVar = False  # of a row that stays
    rewrites_sentences: ClassVar = False
    is_limit: ClassVar = False  # its value is recorded with the rows, and a looser one is refused for them
    follows_epoch: ClassVar = False
    needs_order: ClassVar = False  # of a part's batches. Otherwise a load may apply it to several at once, on threads.

    def __init_subclass__(cls) -> None:
        cls.name = cls.__name__

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        """Why it cannot work on rows with these columns, if so."""
        return None

    @classmethod
    def of(cls, value: Any, request: Request) -> "Stage | None":
        """From the value of its option. None if there is nothing to do."""
        return cls(value) if value else None  # type: ignore[call-arg]

    @classmethod
    def reasons(cls) -> list[str]:
        """For which it drops rows, so that a report can list them in the pipeline's order."""
        return [cls.reason] if hasattr(cls, "reason") else []

    @abstractmethod
    def apply(self, rows: Rows) -> Rows: ...

    @property
    def depends_on(self) -> Any:
        """For the key of the rows. A field that names a file must stand here by the file's content."""
        return vars(self)

    def schema(self, columns: pa.Schema) -> pa.Schema:
        """Of what is written, from what would be without this stage."""
        return columns

    def remark(self, lost: Counter[str]) -> str | None:
        """What the user should hear of it, given how many rows went for each reason."""
        return None

    def hides(self, names: pa.Array) -> np.ndarray:
        """Which of these hosts and collections a report must not show."""
        return np.zeros(len(names), bool)


class Shaping(Stage):
    """Changes only contexts. No other kind of stage is applied to a test set."""

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return None if any(f"{side}_context" in columns.names for side in SIDES) else "its rows have no contexts"


class PairFilter(Stage):
    """Judges each sentence pair."""

    reason: ClassVar[str]
    reads_contexts = False
    drops_sentences = True

    @abstractmethod
    def rejects(self, rows: Rows) -> np.ndarray:
        """One answer for each of `rows.pairs`."""

    def apply(self, rows: Rows) -> Rows:
        return rows.without_pairs(self.rejects(rows), self.reason)


class Surveying(Stage):
    """Must see all rows before it can judge any, which costs a pass of its own."""

    @abstractmethod
    def notes(self, rows: Rows) -> pa.RecordBatch:
        """Rows for the shuffle."""

    @abstractmethod
    def decided(self, notes: Runs, runner: Runner) -> Stage:
        """The stage that is ready to be applied."""


def unless_several_contexts(columns: pa.Schema) -> str | None:
    return Shaping.unfit(columns) or ("its rows have one context a side" if "source_url" in columns.names else None)


def unless_lists(columns: pa.Schema) -> str | None:
    return None if is_list(columns.field("source")) else "its rows are single sentence pairs"
