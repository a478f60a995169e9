"""Options as the keywords of a Python function, for `help()` and for the stub that editors read."""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from paracrawl_builder.core import options as parsers
from paracrawl_builder.core.options import AnyOptions, Option

Function = TypeVar("Function", bound=Callable[..., Any])
_WIDTH = 116
_TYPES: dict[Any, str] = {
    parsers.location: "StrPath",
    parsers.byte_size: "int | str",
    **dict.fromkeys([parsers.locations, parsers.files, parsers.several_files], "StrPath | Sequence[StrPath]"),
}
_TYPES_BY_RESULT: dict[Any, str] = {bool: "bool", int: "int", float: "float", str: "str", None: "StrPath"}


def takes(options: AnyOptions) -> Callable[[Function], Function]:
    """Spells out a function's `**options`, in its signature and in its docstring."""

    def decorate(function: Any) -> Any:
        distinct, signature = list(dict.fromkeys(options)), inspect.signature(function)
        named = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        function.__signature__ = signature.replace(parameters=[*named, *map(_parameter, distinct)])
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *map(_described, distinct)])
        return function

    return decorate


def _parameter(option: Option[Any]) -> inspect.Parameter:
    default = None if option.default == () else option.default
    annotation = _accepted_type(option) + " | None" * (default is None)
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _accepted_type(option: Option[Any]) -> str:
    if "|" in option.metavar:
        return f"Literal[{', '.join(map(repr, option.metavar.split('|')))}]"
    result = option.parse.__annotations__.get("return")
    if result == tuple[str, ...]:
        return _TYPES.get(option.parse, "str | Sequence[str]")
    return _TYPES.get(option.parse) or _TYPES_BY_RESULT.get(result, str(result))


def _described(option: Option[Any]) -> str:
    about = re.sub("may be repeated", "one or a list", option.help)
    return textwrap.fill(f"{option.name}: {about}", _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
