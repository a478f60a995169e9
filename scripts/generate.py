"""Rewrites what is made from the definitions of the options: the stub for editors, and the tables in docs/options.md.

python scripts/generate.py
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

import paracrawl_context
from paracrawl_builder.core.options import Option, Options, boolean
from paracrawl_builder.dataset.exports.format import CONTEXT_SIDE
from paracrawl_builder.dataset.loading.loader import READING_OPTIONS
from paracrawl_builder.dataset.loading.sample import SAMPLE
from paracrawl_builder.dataset.replacing import OVERWRITE
from paracrawl_builder.dataset.scope import WRITING_OPTIONS
from paracrawl_builder.rows.registry import row_options
from paracrawl_builder.store.align.filling import FILL_GAPS
from paracrawl_builder.views.registry import VIEWS
from paracrawl_builder.views.sentences.cleaned import CleanedSentences
from paracrawl_builder.views.sentences.pivoted import PivotedSentences
from paracrawl_builder.views.view import View

ROOT = Path(__file__).parents[1]
STUB, MANUAL = ROOT / "paracrawl_context.pyi", ROOT / "docs/options.md"
TABLES_BEGIN = "<!-- The rest of this page is written by scripts/generate.py. -->\n"
STUB_HEAD = """\
# Written by scripts/generate.py, so that editors show every keyword.
from collections.abc import Sequence
from typing import Any, Literal

import datasets

from paracrawl_builder.commands.export import Exported
from paracrawl_builder.commands.info import SplitSize
from paracrawl_builder.commands.results import Built
from paracrawl_builder.commands.verify import Verified
from paracrawl_builder.core.options import StrPath
from paracrawl_builder.dataset.contrastive import Accuracy
from paracrawl_builder.dataset.hub.publish import Published
from paracrawl_builder.errors import ParaCrawlError as ParaCrawlError

class ParaCrawlContextConfig(datasets.BuilderConfig):
    def __init__(self, name: str) -> None: ...

class ParaCrawlContext(datasets.GeneratorBasedBuilder):
    def __init__(self, config_name: str | None = None, *arguments: Any, **options: Any) -> None: ...
"""
# How Python prints a type, and how the stub spells it.
SPELLINGS = {
    r"str \| os\.PathLike\[str\]": "StrPath",
    r"(collections\.abc|paracrawl_builder[\w.]*)\.": "",
    r"datasets\.[\w.]*\.": "datasets.",
    r"Optional\[(.*)\]": r"\1 | None",
    "'": '"',
}
GROUPS_OF_VIEWS = {
    "all": set(VIEWS.names),
    "all made of pages": set(VIEWS.names) - {"sentences", "titles"},
    "`*_contexts`": {name for name in VIEWS.names if name.endswith("_contexts")},
    "the published three": {"src_contexts", "trg_contexts", "both_contexts"},
}


def stub() -> str:
    members = [getattr(paracrawl_context, name) for name in paracrawl_context.__all__]
    return "\n".join([STUB_HEAD, *(declaration(each) for each in members if inspect.isfunction(each))])


def declaration(function: Callable[..., Any]) -> str:
    signature, lines = inspect.signature(function), []
    for parameter in signature.parameters.values():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in lines:
            lines.append("*")
        default = "" if parameter.default is parameter.empty else f" = {spelt(repr(parameter.default))}"
        lines.append(f"{parameter.name}: {spelt(parameter.annotation)}{default}")
    parameters, about = "".join(f"    {line},\n" for line in lines), inspect.getdoc(function) or ""
    docstring = textwrap.indent(f'"""{about}\n"""' if "\n" in about else f'"""{about}"""', "    ")
    return f"def {function.__name__}(\n{parameters}) -> {spelt(signature.return_annotation)}:\n{docstring}\n"


def spelt(annotation: Any) -> str:
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    for pattern, spelling in SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return text


def manual() -> str:
    of_views = [option for view in VIEWS for option in view.options if option not in row_options()]
    sections = {
        "Shaping and filters, in the order in which they apply": table(row_options(), views_with_stage_of),
        "Making rows, from raw files or a store": table(
            of_views, lambda option: [v for v in VIEWS if option in v.options]
        ),
        "Writing a dataset": table([OVERWRITE, *WRITING_OPTIONS]),
        "`load_dataset` alone": table([each for each in READING_OPTIONS if each != SAMPLE], has_flags=False),
        "`load_dataset`, `show` and `export`": table([SAMPLE]),
        "`export` alone": table([CONTEXT_SIDE]),
        "`clean` alone": table(each for each in CleanedSentences.options if each not in of_views),
        "`pivot` alone": table(each for each in PivotedSentences.options if each not in CleanedSentences.options),
    }
    written_by_hand = MANUAL.read_text().partition(TABLES_BEGIN)[0]
    return written_by_hand + TABLES_BEGIN + "".join(f"\n### {title}\n\n{text}" for title, text in sections.items())


def views_with_stage_of(option: Option[Any]) -> list[View]:
    def columns(view: View) -> pa.Schema:
        return pa.schema([*view.columns(Options().having(FILL_GAPS, True)), *view.spare_columns(None)])

    return [view for view in VIEWS if option in row_options(columns(view))]


def table(
    options: Iterable[Option[Any]], views_of: Callable[[Option[Any]], list[View]] | None = None, has_flags: bool = True
) -> str:
    rows = [["option", *["views"] * bool(views_of), "what it does"], ["---"] * (2 + bool(views_of))]
    for option in dict.fromkeys(options):
        name = f"`{option.flag}`" if option.parse is boolean else f"`{option.flag} {option.metavar}`"
        if option.spelled:
            name += f", `{option.name}=`"
        about = re.sub(r"<\w+>|\|\|\|", r"`\g<0>`", option.help)
        about += "" if option.default in (None, False, ()) else f" (default: `{option.default!r}`)".replace("'", "")
        rows.append(
            [name if has_flags else f"`{option.name}=`", *([named(views_of(option))] if views_of else []), about]
        )
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in rows)


def named(views: list[View]) -> str:
    left, names = {view.name for view in views}, []
    for name, group in GROUPS_OF_VIEWS.items():
        if group <= left:
            left -= group
            names.append(name)
    return ", ".join([*names, *(f"`{name}`" for name in VIEWS.names if name in left)])


if __name__ == "__main__":
    STUB.write_text(stub())
    MANUAL.write_text(manual())
