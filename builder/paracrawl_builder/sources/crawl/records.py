"""What one line of a crawl file says: plain or base64 text, or a JSON record of warc2text or HPLT."""

import binascii
import re

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pybase64

from paracrawl_builder.files.lines import MAX_LINE, Lines
from paracrawl_builder.sources.crawl.format import Page

MAX_PAGE = 64_000_000  # bytes
MAX_PAGE_LINE = MAX_PAGE * 4 // 3 + 1000
_LAST_NUMBER, _NUMBER_SIZE, _FILLED_LINE = re.compile(rb"\t(\d+):(\d+)\s*\Z"), 24, re.compile(rb"(\S)[^\n]*")
BAD_BASE64, BAD_JSON, LONG_PAGE = "not base64", "no JSON record with a text", "page too large"


def urls_in(lines: Lines) -> pa.Array:
    """One URL for each line; null where there is none to be read."""
    if lines.too_long:
        return pa.nulls(1, pa.string())
    if b"{" in (lines.view(0)[:1], lines.view(len(lines) - 1)[:1]):
        return pa.array([_field(lines.view(number), ("u", "url")) for number in range(len(lines))], pa.string())
    if lines.bounds[1] - lines.bounds[0] > MAX_LINE:  # so long a line comes alone
        return pa.nulls(1, pa.string())
    urls = lines.strings()
    if urls.null_count:
        urls = pa.array([line.decode(errors="replace") for line in lines.split()])
    return pc.ascii_trim_whitespace(urls)


def page_in(lines: Lines, number: int, url: str) -> Page:
    line = lines.view(number - lines.first)
    if line[:1] == b"{":
        text = _field(line, ("p", "text", "t"))
        page, damage = None if text is None else text.encode(), BAD_JSON
    else:
        page, damage = decoded_page(line), BAD_BASE64
    if lines.too_long:
        page, damage = None, LONG_PAGE
    if len(lines) == 1 and isinstance(lines.data, bytearray):
        line.release()
        lines.data.clear()  # a huge page is not held twice
    return checked_page(number, url, page and _without_paragraph_numbers(page), damage)


def checked_page(number: int, url: str, text: bytes | None, damage: str = "") -> Page:
    """`damage` is the reason if there is no text."""
    if text is not None and len(text) > MAX_PAGE:
        return Page(number, url, None, LONG_PAGE)
    return Page(number, url, text, damage if text is None else "")


def _without_paragraph_numbers(page: bytes) -> bytes:
    """warc2text can end every line with a tab and `N:TOTAL`. A page that has such text in some lines keeps it."""
    if not (last := _LAST_NUMBER.search(page[-_NUMBER_SIZE:])) or int(last[1]) > int(last[2]):
        return page
    plain, count = re.subn(rb"(?m)\t\d+:%b\r?$" % last[2], b"", page)
    return plain if count == len(_FILLED_LINE.findall(page)) else page


def decoded_page(line: bytes | memoryview) -> bytes | None:
    if line[-1:] in (b" ", b"\t") or line[:1] in (b" ", b"\t"):
        line = bytes(line).strip()
    try:
        return pybase64.b64decode(line, validate=True)
    except binascii.Error:
        return None


def _field(line: memoryview, names: tuple[str, ...]) -> str | None:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        try:  # pages may hold invalid UTF-8
            record = orjson.loads(str(line, "utf-8", "ignore"))
        except orjson.JSONDecodeError:
            return None
    values = (record.get(name) for name in names) if isinstance(record, dict) else ()
    return next((value for value in values if isinstance(value, str)), None)
