"""What one line of a crawl file says: plain or base64 text, or a JSON record of warc2text or HPLT."""

import binascii

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pybase64

from paracrawl_builder.files.lines import Lines

MAX_PAGE = 64_000_000  # bytes
MAX_PAGE_LINE = MAX_PAGE * 4 // 3 + 1000
BAD_BASE64, BAD_JSON, LONG_PAGE = "not base64", "no JSON record with a text", "page too large"
PAGE_DAMAGE = (BAD_BASE64, BAD_JSON, LONG_PAGE)


class DamagedPage(Exception):
    """Its message is one of PAGE_DAMAGE."""


def urls_in(lines: Lines) -> pa.Array:
    """One URL for each line; null where there is none to be read."""
    if lines.too_long:
        return pa.nulls(1, pa.string())
    if lines.data[lines.bounds[0]] == ord("{") or lines.data[lines.bounds[-2]] == ord("{"):
        return pa.array([_field(lines.view(number), ("u", "url")) for number in range(len(lines))], pa.string())
    urls = lines.strings()
    if urls.null_count:
        urls = pa.array([line.decode(errors="replace") for line in lines.split()])
    return pc.ascii_trim_whitespace(urls)


def page_in(lines: Lines, number: int) -> bytes:
    line = lines.view(number)
    if lines.too_long:
        raise DamagedPage(LONG_PAGE)
    if line[:1] == b"{":
        if (text := _field(line, ("p", "text", "t"))) is None:
            raise DamagedPage(BAD_JSON)
        page = text.encode()
    else:
        page = decoded_page(line)
    if len(page) > MAX_PAGE:
        raise DamagedPage(LONG_PAGE)
    return page


def decoded_page(line: bytes | memoryview) -> bytes:
    if line[-1:] in (b" ", b"\t") or line[:1] in (b" ", b"\t"):
        line = bytes(line).strip()
    try:
        return pybase64.b64decode(line, validate=True)
    except binascii.Error:
        raise DamagedPage(BAD_BASE64) from None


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
