"""Which options there are, and the refusal of those that nothing would honour."""

import re
from collections.abc import Iterable
from typing import Any

from paracrawl_builder.core.options import AnyOptions, Option, Options, text
from paracrawl_builder.engine.runner import RUNNING, checked_engine
from paracrawl_builder.errors import OptionError
from paracrawl_builder.rows.held_out import SPLIT_BY
from paracrawl_builder.rows.pipeline import Pipeline
from paracrawl_builder.rows.registry import STAGES, row_options
from paracrawl_builder.store.store import STORE
from paracrawl_builder.views.registry import VIEWS, view_of


def _licence(value: Any) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]*", text(value)):
        raise ValueError("must be an identifier such as cc-by-4.0")
    return value.lower()


LICENCE = Option("licence", _licence, None, "of the data that goes in, as the Hub names it, such as cc-by-4.0", "ID")
WRITING_OPTIONS: AnyOptions = (LICENCE, STORE, *RUNNING)  # every command that writes a dataset honours them


def all_options() -> list[Option[Any]]:
    """Of `build` and `load_dataset`."""
    return list(
        dict.fromkeys([*(option for view in VIEWS for option in view.options), *row_options(), *WRITING_OPTIONS])
    )


def refuse_unused(options: Options, honoured: Iterable[Option[Any]], pipeline: Pipeline, is_prebuilt: bool) -> None:
    """`honoured` are those that something besides the pipeline takes."""
    checked_engine(options)
    unused = options.without(honoured).given.keys() - pipeline.honoured
    for option in (option for option in all_options() if option.name in unused):
        raise OptionError(f"{pipeline.config} cannot honour {option.name}: {_why_not(option, pipeline, is_prebuilt)}")


def _why_not(option: Option[Any], pipeline: Pipeline, is_prebuilt: bool) -> str:
    is_of_view = option in view_of(pipeline.config).options
    leads = [kind.option.name for kind in STAGES if option in kind.other_options and not kind.unfit(pipeline.columns)]
    if is_of_view and not is_prebuilt:
        leads.append(SPLIT_BY.name)
    if leads:
        return f"it does nothing without {' or '.join(leads)}"
    if is_of_view or option in WRITING_OPTIONS:
        return "prebuilt rows do not have the pages and units that it is for. Regenerate them with raw_dir= or store=."
    return f"it is an option of {', '.join(view.name for view in VIEWS if option in view.options)}"
