"""Which columns of a table say where a pair stands: two of URLs, or one of document ids."""

import re
from collections.abc import Callable, Sequence

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.delimited import Record, commonest_width
from paracrawl_builder.languages import language_named, side_of
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.bitext.columns import Columns, Layout, is_header, layout_of

_URL = re.compile(r"(?i)(?:[a-z]+://|www\.)\S.*|[\w-]+(?:\.[\w-]+)+(?::\d+)?/\S*|unknown(?:_url|\?=)?")
_URL_NAME = re.compile(r"(?i)(?<![a-z])(?:url|uri|link)s?(?![a-z])")
_DOCUMENT_NAME = re.compile(r"(?i)(?:doc|document|talk|article|file|page|chapter)[ _.-]?(?:id|name|no|number)?")
_SIDE_NAMES = (("source", "src", "l1"), ("target", "trg", "tgt", "l2"))
_HAS_LETTER = re.compile(r"[^\W\d_]")
_MOST = 0.8  # of a column's values

Table = Sequence[Sequence[str]]  # some of its first rows


def placed_layout(head: list[Record], chosen: str | None, pair: Pair, file: str) -> tuple[Layout, list[int]]:
    """As `layout_of`, with the `place_columns`. Without a header, the pair is the first text after those."""
    first = next((number for number, record in enumerate(head) if record.width > 1), 0)
    rows = [record.fields for record in head[first:] if record.width > 1]
    if not rows:
        raise InputError(f"{file} holds no rows of several columns")
    if chosen or is_header(head[first], pair):
        layout = layout_of(head, chosen, pair, file)
    else:
        urls, width = _url_columns(rows[1:] or rows), commonest_width([len(row) for row in rows])
        others = [number for number in range(width) if number not in urls[:2]] if len(urls) > 1 else range(1, width)
        texts = [number for number in others if _mostly(rows, number, _HAS_LETTER.search, 0.5)]
        if len(texts) < 2 or (len(urls) < 2 and len(texts) > 2):
            raise _unplaced(file)
        has_header = len(urls) > 1 and not _url_columns(rows[:1])
        has_header |= rows[0][0].strip().lower() == "id" or bool(_DOCUMENT_NAME.fullmatch(rows[0][0].strip()))
        has_header &= not any(" " in rows[0][n].strip() for n in texts[:2] if n < len(rows[0]))
        layout = Layout(first + has_header, Columns((texts[0], texts[1]), True), width)
    names = head[layout.skipped - 1].fields if layout.skipped > first else [""] * layout.width
    body = [record.fields for record in head[layout.skipped :]]
    return layout, place_columns(names, body, layout.columns.numbers, pair, file)


def place_columns(names: Sequence[str], rows: Table, sentences: tuple[int, int], pair: Pair, file: str) -> list[int]:
    """The source's URL and the target's, or the document's id."""
    others = [number for number in range(len(names)) if number not in sentences]
    named = [number for number in others if _URL_NAME.search(names[number])]
    urls = named if len(named) == 2 else [number for number in _url_columns(rows) if number in others][:2]
    if len(urls) == 2:
        sides = [_side_named(names[number], pair) for number in urls]
        is_straight = (
            sides[0] == 0 if set(sides) == {0, 1} and not _is_crossed(names, sentences) else sentences[0] < sentences[1]
        )
        return urls if is_straight else urls[::-1]
    ids = [number for number in others if _DOCUMENT_NAME.fullmatch(names[number].strip())]
    ids = ids or [number for number in others if names[number].strip().lower() in ("id", "url", "")][:1] or others
    if len(ids) != 1:
        raise _unplaced(file)
    return ids


def _unplaced(file: str) -> InputError:
    return InputError(
        f"{file} does not say where its pairs stand. It needs two URLs and then two sentences; or a document id and "
        "two sentences; or a header with a column such as doc_id. Without any of that, it is for `clean`."
    )


def _url_columns(rows: Table) -> list[int]:
    return [number for number in range(max(map(len, rows), default=0)) if _mostly(rows, number, _URL.fullmatch, _MOST)]


def _mostly(rows: Table, column: int, holds: Callable[[str], object], share: float) -> bool:
    values = [value for row in rows if column < len(row) and (value := row[column].strip())]
    return sum(bool(holds(value)) for value in values) >= share * len(values) > 0


def _side_named(name: str, pair: Pair) -> int | None:
    """Of `url_de`, or of `src_url`."""
    rest = _URL_NAME.sub("", name).strip(" _.-").lower()
    return next(
        (side for side in (0, 1) if rest in _SIDE_NAMES[side]), side_of(language_named(rest) or "und", pair.languages)
    )


def _is_crossed(names: Sequence[str], sentences: tuple[int, int]) -> bool:
    """Whether the column that the table calls the target has been chosen as the source."""
    return names[sentences[0]].lower().startswith(_SIDE_NAMES[1])
