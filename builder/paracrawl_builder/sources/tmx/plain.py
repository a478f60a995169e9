"""The elements of the *plain form* of TMX.

It is what Bitextor writes: UTF-8, with `<tu tuid="…">`, `<tuv xml:lang="…">`, `<prop type="…">text</prop>` and
`<seg>text</seg>`, and nothing else.
"""

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.plain_xml import Spelling, Tags


class Element:
    """The kinds. The text of a unit is its id, and that of a variant its language."""

    IGNORED, UNIT, VARIANT, SEGMENT, URL, COLLECTION, SCORE = range(7)


_PROPS = {"source-document": Element.URL, "collection": Element.COLLECTION}
_PROPS |= dict.fromkeys(["score-bicleaner", "score-bicleaner-ai", "bicleaner"], Element.SCORE)
_BEFORE_ID, _BEFORE_LANGUAGE = b'<tu tuid="', b'<tuv xml:lang="'
_LETTERS, _GRAMMAR = {"tu": "u", "tuv": "v", "prop": "p", "seg": "s"}, "(0|U(Pp|0|V(Pp|Ss)*v)*u)*"
_NOT_PLAIN, _LONGEST_LANGUAGE = -1, 127


def plain_elements(data: bytes) -> pa.RecordBatch | None:
    """Rows of (kind, text), or None unless the data is in the plain form. Its characters and entities must be legal.

    <tu tuid="7"><tuv xml:lang="en"><seg>A &amp; B</seg></tuv></tu>
    gives (UNIT, "7"), (VARIANT, "en") and (SEGMENT, "A & B").
    """
    tags = Tags.of(data, _BEFORE_ID)
    if not tags or _NOT_PLAIN in map(_kind, tags.spellings) or not tags.follow(_GRAMMAR, _LETTERS):
        return None
    kinds = tags.each(list(map(_kind, tags.spellings)))
    rows = np.flatnonzero(kinds != Element.IGNORED)
    kinds, (start, end) = kinds.take(rows), tags.contents(rows)
    units, variants = np.flatnonzero(kinds == Element.UNIT), np.flatnonzero(kinds == Element.VARIANT)
    end[units] = start[units]
    with_id = np.searchsorted(rows, tags.with_id)
    start[with_id], end[with_id] = tags.ids
    start[variants] = tags.start[rows[variants]] + len(_BEFORE_LANGUAGE)
    end[variants] = start[variants] + tags.each(list(map(_language_size, tags.spellings)))[rows[variants]]
    return pa.record_batch({"kind": kinds, "text": tags.texts(start, end)})


def _kind(tag: Spelling) -> int:
    if tag.text.startswith(b"</"):
        return Element.IGNORED
    if tag.text.startswith(_BEFORE_ID) or tag.text in (b"<tu>", b"<tu/>"):
        return Element.UNIT
    if tag.text.startswith(_BEFORE_LANGUAGE):
        return Element.VARIANT
    if tag.name == "prop" and not tag.text.endswith(b"/>"):
        return _PROPS.get(tag.attributes.get("type", ""), Element.IGNORED)
    return Element.SEGMENT if tag.text == b"<seg>" else _NOT_PLAIN


def _language_size(tag: Spelling) -> int:
    """In bytes. A very long tag names no language."""
    size = tag.text.removeprefix(_BEFORE_LANGUAGE).find(b'"')
    return size if size <= _LONGEST_LANGUAGE else 0
