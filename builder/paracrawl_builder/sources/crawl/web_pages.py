"""From what a web server has answered to lines of text."""

import io
import re
from types import SimpleNamespace
from typing import Any

from paracrawl_builder.sources.crawl.records import MAX_PAGE

_ANSWER = re.compile(rb"HTTP/\S+ +200\b")
_CONTENT_TYPE = re.compile(rb"(?im)^content-type:[ \t]*([\w.+/-]*)")
_HTML = re.compile(rb"(?i)\s*<(!doctype )?html")
_HEAD = 1 << 16  # bytes that hold the headers
TEXT_TYPES = ("text/html", "application/xhtml+xml", "text/plain", "")


def is_page(answer: bytes) -> bool:
    """Not a redirection, an error or an image."""
    headers, _, body = answer[:_HEAD].partition(b"\r\n\r\n")
    kind = found[1].decode().lower() if (found := _CONTENT_TYPE.search(headers)) else ""
    is_unnamed_html = kind == "application/octet-stream" and _HTML.match(body)  # as plain file servers send it
    return bool(_ANSWER.match(answer) and (kind in TEXT_TYPES or is_unnamed_html))


def text_of_answer(answer: bytes) -> bytes | None:
    """None if it cannot be decoded. Of a page that is too large, a little more than is allowed."""
    import http.client  # here, since few builds need them

    import urllib3

    connection: Any = SimpleNamespace(makefile=lambda mode: io.BytesIO(answer))
    response = http.client.HTTPResponse(connection)
    try:
        response.begin()
        response.length = None  # crawlers cut long pages, and leave the header as it was
        encoding = {"Content-Encoding": response.headers.get("Content-Encoding", "")}
        body = urllib3.HTTPResponse(io.BytesIO(response.read()), encoding, preload_content=False).read(MAX_PAGE + 1)
    except (http.client.HTTPException, urllib3.exceptions.HTTPError):
        return None
    return body if len(body) > MAX_PAGE else text_of_body(body, response.headers.get("Content-Type", ""))


def text_of_body(body: bytes, content_type: str) -> bytes:
    """A line for the title, and one for each paragraph, heading, item and cell."""
    from resiliparse.extract.html2text import extract_plain_text  # here, since few builds need it
    from resiliparse.parse.encoding import bytes_to_str, detect_encoding
    from resiliparse.parse.html import HTMLTree

    stated = re.search(r"(?i)charset=\W*([\w-]+)", content_type)
    text = bytes_to_str(body, stated[1] if stated else detect_encoding(body, from_html_meta=True) or "utf-8")
    if content_type.lower().startswith("text/plain"):
        return text.encode()
    tree = HTMLTree.parse(text)
    lines = extract_plain_text(tree, list_bullets=False, alt_texts=False, comments=True).replace("\t", "\n")
    return f"{tree.title or ''}\n{lines}".strip().encode()
