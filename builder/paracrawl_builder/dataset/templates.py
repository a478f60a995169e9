"""The card and the report are templates in the folder `pages`. In HTML, whatever is put in is escaped."""

import re
from functools import cache
from typing import Any

_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def filled(template: str, **values: Any) -> str:
    return _NOT_TEXT.sub("\ufffd", _environment().get_template(template).render(values))


def compile_templates() -> None:
    """Ahead of their use. It takes a twentieth of a small build."""
    for name in _environment().list_templates():
        _environment().get_template(name)


@cache
def _environment() -> Any:
    import jinja2  # here, since only the end of a run needs it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("paracrawl_builder.dataset", "pages"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = lambda value: f"{value:,}" if isinstance(value, int) else value
    return environment
