"""What a view is, what it is given to work with, and what it hands back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from paracrawl_builder.core.options import AnyOptions, Options
from paracrawl_builder.engine import Runner, Tally
from paracrawl_builder.names import SIDES, Config, Pair
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.rows.stage import Stage
from paracrawl_builder.store.known_inputs import sources_in
from paracrawl_builder.store.store import Corpus, Store

TEXT, NUMBER, REAL = pa.string(), pa.int32(), pa.float32()
MOST_SHARDS = 5000  # the Hub takes 10,000 files in a folder
_SMALL_SHARD, _LARGE_SHARD, _ENOUGH_SHARDS = 16 << 20, 512 << 20, 16
_FOREIGN = "="  # marks a stored column that merely looks like one of the neutral ones
_SLOWNESS = 8  # of a filter that scores: even few rows are then worth several cores


class Inputs(Protocol):
    """What a config is made from. A dataclass, whose fields or `identity` change whenever its rows may."""

    @property
    def licence(self) -> str | None: ...


@dataclass(frozen=True)
class Order:
    """What a view is to render, and with what."""

    configs: Sequence[Config]  # of one pair; several only if their views are of one family
    inputs: Any  # as the view has found them
    options: Options
    made: Options  # the limits to keep; see `View.made`
    columns: Collection[str]  # that are needed, spare ones too
    is_slow: bool  # its pipeline
    corpus: Corpus | None  # if the inputs are a `Holding`
    store: Store
    runner: Runner
    common: Runner  # for work that other views of the run may need too

    @property
    def pair(self) -> Pair:
        return self.configs[0].pair

    def part_count(self, size: float, is_slow: bool = False) -> int:
        """For so many bytes of rows. A part becomes a shard: enough to stream side by side, and none unwieldy."""
        work = size * _SLOWNESS if is_slow or self.is_slow else size
        count = round(max(min(work / _SMALL_SHARD, _ENOUGH_SHARDS), size / _LARGE_SHARD, 1))
        # Such that it divides among a few nodes and workers.
        return 2 ** int(math.log2(count)) if count < _ENOUGH_SHARDS else min(math.ceil(count / 8) * 8, MOST_SHARDS)


@dataclass(frozen=True)
class Rendering:
    parts: Sequence[Part]
    tally: Tally = field(default_factory=Tally)  # of the steps that led to them
    rules: Sequence[Stage] = ()  # the view's own stages, which come before those that options ask for
    alone: bool = False  # the parts must be read in turn


class View(ABC):
    """An instance is registered, or is made by a command that has inputs of its own."""

    name: str
    about: str  # for the card: "Rows are ..."
    version = 1  # raise it when the same inputs and options would give other rows
    command = "build"
    family = ""  # views of one family are rendered in one pass
    options: AnyOptions = ()
    cuts: AnyOptions = ()  # limits that it can keep while it renders, which saves their stages
    may_hold_test_sets = False

    @abstractmethod
    def columns(self, options: Options) -> pa.Schema:
        """With neutral names; see `rows.rows`."""

    @abstractmethod
    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        """Without reading much of them."""

    @abstractmethod
    def render(self, order: Order) -> Rendering: ...

    def implied(self, inputs: Any) -> Options:
        """Options without which nothing could be made of these inputs."""
        return Options()

    def honoured(self, options: Options) -> AnyOptions:
        """Those of its options that have an effect beside the others that are given."""
        return self.options

    def splits(self, options: Options) -> Sequence[str]:
        return ["train"]

    def input_names(self, inputs: Any) -> list[str]:
        """Rows may replace those that were made from the same of these, or from fewer."""
        return [source.identity for source in sources_in(inputs)]

    def spare_columns(self, inputs: Any) -> Sequence[pa.Field]:
        """What it can render for a stage, though it does not write it."""
        return ()

    def made(self, options: Options) -> Options:
        """The limits of its rows: its defaults, or looser ones if the options ask for them.

        Tighter ones are left to the pipeline, so that they give the same rows as they do from prebuilt data.
        """
        return Options()

    def side_names(self, pair: Pair) -> dict[str, str]:
        """The names of the two columns of sentences. The other columns of a side begin with its language."""
        return dict(zip(SIDES, pair.languages, strict=True))

    def final_names(self, neutral: Iterable[str], pair: Pair) -> dict[str, str]:
        whole, prefixes = self.side_names(pair), dict(zip(SIDES, pair.languages, strict=True))
        return {name: whole.get(name) or _with_prefix(name, prefixes).removeprefix(_FOREIGN) for name in neutral}

    def neutral_names(self, final: Iterable[str], pair: Pair) -> list[str]:
        whole = {name: side for side, name in self.side_names(pair).items()}
        prefixes = dict(zip(pair.languages, SIDES, strict=True))
        names = [name.removeprefix("$") for name in final]  # one early upload of eng-rus had `$rus_context`
        marked = [_FOREIGN + name if name.startswith(SIDES) else name for name in names]
        return [whole.get(name) or _with_prefix(name, prefixes) for name in marked]

    @property
    def reverse(self) -> str:
        """The view that has the same rows for the pair in the other direction."""
        return self.name

    def mirrored(self, neutral: str) -> str:
        """What a column is called when the two sides change places."""
        side, underscore, rest = neutral.partition("_")
        return SIDES[1 - SIDES.index(side)] + underscore + rest if side in SIDES else neutral

    def arguments(self, config: Config, inputs: Any) -> str:
        """Of the command that makes the config, for the card."""
        return str(config)

    def own_counts(self, tally: Tally, config: Config) -> Tally:
        """Without what only concerns other views of its family."""
        return tally

    def tables(self, shards: Mapping[str, list[Path]], tally: Tally, order: Order) -> dict[str, Any]:
        """For the report: by title, a heading row and further rows."""
        return {}


def for_each_side(name: str, kind: pa.DataType) -> list[tuple[str, pa.DataType]]:
    return [(f"{side}_{name}", kind) for side in SIDES]


def _with_prefix(name: str, prefixes: Mapping[str, str]) -> str:
    """The longest that fits: `por_BR_context` is not of `por`."""
    head = max((each for each in prefixes if name.startswith(f"{each}_")), key=len, default="")
    return prefixes[head] + name.removeprefix(head) if head else name
