"""Taking tags out of text. `x < 5`, `<Enter>` and a lone `<b>` that a sentence speaks of are no tags."""

import re

MAY_BE_TAG = "</?[A-Za-z][^<>]*>"
_TAG = re.compile(r"""<(/?)([A-Za-z][\w:-]*)((?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s<>"']+))*)\s*(/?)>""")
_BREAKS = {"br", "hr", "p", "div", "li", "ul", "ol", "table", "tr", "td", "th", *(f"h{level}" for level in range(1, 7))}

_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "font", "sub", "sup", "small", "big"}


def without_markup(text: str) -> str:
    closed = {tag[2].lower() for tag in _TAG.finditer(text) if tag[1]}

    def replacement(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        is_spoken_of = tag.start() > 0 and text[tag.start() - 1] == " " and text[tag.end() : tag.end() + 1] in " .,-"
        is_html = name in _BREAKS | _INLINE and not is_spoken_of
        if not (tag[3] or tag[4] or name in closed or name == "br" or is_html):
            return tag[0]
        return " " if name in _BREAKS else ""

    return _TAG.sub(replacement, text)
