"""Which columns a load gives, under which names, and which must be read for them."""

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from paracrawl_builder.core.options import Option, Options, name_list, switch
from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import SIDES, Config
from paracrawl_builder.rows.pipeline import Pipeline
from paracrawl_builder.rows.rows import COMPANIONS, Rows
from paracrawl_builder.rows.stage import Shaping
from paracrawl_builder.views.registry import view_of


def _some_names(value: Any) -> tuple[str, ...]:
    if not (names := name_list(value)):
        raise ValueError("must name at least one column")
    return names


COLUMNS: Option[tuple[str, ...]] = Option("columns", _some_names, (), "only these columns", "A,B")
NEUTRAL_NAMES = switch("neutral_names", "call the columns source, target and so on, and add the two languages")


@dataclass(frozen=True)
class NameLanguages(Shaping):
    languages: tuple[tuple[str, str], ...]  # each after the name of its column
    keeps_rows, reads_contexts = True, False

    def apply(self, rows: Rows) -> Rows:
        return rows.with_columns(**{name: pa.repeat(language, len(rows)) for name, language in self.languages})

    def schema(self, columns: pa.Schema) -> pa.Schema:
        return pa.schema([*columns, *((name, pa.string()) for name, _ in self.languages)])


def presenting(pipeline: Pipeline, config: Config, options: Options) -> Pipeline:
    """The pipeline, giving the columns of `config`. That is its own config, or the one in the other direction."""
    names, languages = _names(pipeline, config, options[NEUTRAL_NAMES]), {}
    if options[NEUTRAL_NAMES]:
        languages = {f"{side}_language": language for side, language in zip(SIDES, config.pair.languages, strict=True)}
    present = [*names.values(), *languages]
    if unknown := [name for name in options[COLUMNS] if name not in present]:
        raise OptionError(f"{config} cannot honour columns: it has no {unknown[0]}, but {', '.join(present)}")
    wanted = options[COLUMNS] or present
    named = tuple((name, language) for name, language in languages.items() if name in wanted)
    return replace(
        pipeline,
        stages=(*pipeline.stages, NameLanguages(named)) if named else pipeline.stages,
        columns=pa.schema([pipeline.columns.field(name) for name in names if names[name] in wanted]),
        names=names,
    )


def _names(pipeline: Pipeline, config: Config, are_neutral: bool) -> dict[str, str]:
    """By the pipeline's neutral names, in the order in which `config` has them."""
    view, stored = view_of(config), pipeline.columns.names
    if config == pipeline.config:
        own = {name: name for name in stored}
    else:
        order = [view.mirrored(name) if view.mirrored(name) in stored else name for name in stored]
        own = {name: view.mirrored(name) for name in order}
    final = view.final_names(own.values(), config.pair)
    return {name: new if are_neutral and new.startswith(SIDES) else final[new] for name, new in own.items()}


def columns_to_read(stored: pa.Schema, pipeline: Pipeline) -> frozenset[str]:
    """Those that are given out, and those on which it depends whether and how they are."""
    wanted = set(pipeline.columns.names)
    stages = [stage for stage in pipeline.stages if not isinstance(stage, NameLanguages)]
    if not stages:
        return frozenset(wanted or SIDES[:1])
    unread: set[str] = set()
    if all(stage.keeps_rows or not stage.reads_contexts for stage in stages):
        for side in SIDES:
            of_contexts = {f"{side}_{name}" for name in ("context", *COMPANIONS)}
            unread |= set() if of_contexts & wanted else of_contexts
    return frozenset(stored.names) - unread
