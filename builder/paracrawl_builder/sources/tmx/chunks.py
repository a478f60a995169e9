"""Cutting a TMX between its units without parsing it, so that every core can parse a part."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import stringzilla
from lxml import etree

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.source import Progress, Source

MAX_HEAD = 4 << 20
MAX_ENTITY = 1000
MAX_UNIT = 1 << 30
MAX_MARKUP = 16 << 20  # of one tag, text, comment or CDATA section
PIECE = 1 << 21  # a longer unit comes in pieces

# Within these, `<tu` is only text. One that is not closed yet runs to the end of the data.
_HIDING = rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?.*?(?:\?>|\Z)"
_UNIT = re.compile(rb"<(?:[\w.-]+:)?tu[\s/>]")
_UNIT_OR_HIDING = re.compile(_HIDING + b"|(" + _UNIT.pattern + b")", re.S)
_BODY_OR_HIDING = re.compile(_HIDING + rb"|<((?:[\w.-]+:)?body)(?:\s[^<>]*?)?(/?)>", re.S)
_SPACE = rb"(?:\s|<!--(?:(?!-->).)*-->|<\?(?:(?!\?>).)*\?>)*"
_ROOT_END = re.compile(rb"</(?:[\w.-]+:)?tmx\s*>")
_END = re.compile(_SPACE + _ROOT_END.pattern + _SPACE + rb"\Z", re.S)


@dataclass(frozen=True)
class Envelope:
    """What stands around the units. Around any run of them it makes a whole document again."""

    head: bytes
    tail: bytes
    encoding: str | None  # overrides a declaration that recoding has made wrong
    is_plain: bool  # UTF-8, with no entities of its own

    def parser_options(self) -> dict[str, object]:
        # Never collect_ids=False: with it, libxml2 loads the external DTD whatever load_dtd says.
        return {
            "encoding": self.encoding,
            "resolve_entities": "internal",
            "no_network": True,
            "load_dtd": False,
            "remove_comments": True,
            "remove_pis": True,
        }


@dataclass(frozen=True)
class Chunk:
    data: bytes
    line: int  # of its first byte in the file, from 1
    ends_unit: bool  # False for all but the last piece of a very long unit


def read_tmx(source: Source, threads: int = 1, progress: Progress | None = None) -> tuple[Envelope, Iterator[Chunk]]:
    blocks = source.utf8_blocks(threads, progress)
    data = b""
    for block in blocks:
        data += block
        if body := next((found for found in _BODY_OR_HIDING.finditer(data) if found[1]), None):
            envelope = _envelope(source, data[: body.start()] + body[0].replace(b"/>", b">"), body[1])
            is_empty = bool(body[2])
            rest = (b"</%s>" % body[1] if is_empty else b"") + data[body.end() :]
            return envelope, _chunks(source, rest, blocks, 1 + data.count(b"\n", 0, body.end()), body[1])
        if len(data) > MAX_HEAD:
            break
    cause = "has no <body>: it is not a TMX file, or it is cut off" if data else "is empty"
    raise InputError(f"{source.location} {cause}")


def _envelope(source: Source, head: bytes, body: bytes) -> Envelope:
    tail = b"</%s></%stmx>" % (body, body.removesuffix(b"body"))
    encoding = "utf-8" if re.match(rb"\s*<\?xml[^>]*(?i:utf-?(16|32)|ucs|unicode)", head) else None
    head = head.lstrip()
    try:
        root = etree.fromstring(head + tail, etree.XMLParser(encoding=encoding, resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source.location}: what stands before <body> is not well-formed TMX: {error.msg}") from error
    about = root.getroottree().docinfo
    entities = about.internalDTD.entities() if about.internalDTD else []
    for entity in entities:
        if len(entity.content or "") > MAX_ENTITY or re.search(r"&(?!#|(amp|lt|gt|quot|apos);)", entity.content or ""):
            raise InputError(
                f"{source.location}: the entity {entity.name!r} names other entities or has over {MAX_ENTITY} "
                "characters, as entity bombs do. Write its text out."
            )
    is_utf8 = bool(encoding) or about.encoding.upper() in ("UTF-8", "US-ASCII")
    return Envelope(head, tail, encoding, is_plain=is_utf8 and not entities)


def _chunks(source: Source, data: bytes, blocks: Iterator[bytes], line: int, body: bytes) -> Iterator[Chunk]:
    unit_size = 0  # handed on so far of a unit that has not ended
    for block in blocks:
        data += block
        cut = _next_cut(data, within_unit=unit_size > 0)
        ends_unit = cut > 0
        if not ends_unit and len(data) > PIECE:
            cut = _last_safe_tag(data, body)
        if cut > 0:
            yield Chunk(data[:cut], line, ends_unit)
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8, cut) == ord("\n")))
            unit_size, data = 0 if ends_unit else unit_size + cut, data[cut:]
        if unit_size > MAX_UNIT or len(data) > MAX_MARKUP:
            what = (
                f"a unit of over {MAX_UNIT >> 20} MiB"
                if unit_size > MAX_UNIT
                else f"{MAX_MARKUP >> 20} MiB without a tag"
            )
            raise InputError(f"{source.location}, line {line:,}: {what}. The file is damaged.")
    ends = re.finditer(rb"</%s\s*>" % re.escape(body), data)
    end = next((found for found in ends if _END.match(data, found.end())), None)
    if not end:
        last = line + data.count(b"\n")
        raise InputError(
            f"{source.location} is cut off at line {last:,}: it does not end with </body></tmx>. "
            "Download or copy it again."
        )
    data = data[: end.start()]
    if unit_size and (cut := _next_cut(data, within_unit=True)) > 0:
        yield Chunk(data[:cut], line, True)
        line, data = line + data.count(b"\n", 0, cut), data[cut:]
    yield Chunk(data, line, True)


def unit_starts(data: bytes) -> list[int]:
    if _may_hide(data):
        return [found.start() for found in _UNIT_OR_HIDING.finditer(data) if found[1]]
    # Searching for the name is ten times as quick as trying at every tag.
    tags = {data.rfind(b"<", max(found.start() - 64, 0), found.start()) for found in re.finditer(rb"tu[\s/>]", data)}
    return sorted(start for start in tags if start >= 0 and _UNIT.match(data, start))


def _may_hide(data: bytes) -> bool:
    return stringzilla.find(data, b"<!") >= 0 or stringzilla.find(data, b"<?") >= 0


def holds_document_end(data: bytes) -> bool:
    return bool(_ROOT_END.search(data))


def _next_cut(data: bytes, within_unit: bool) -> int:
    """The start of the last unit in `data` or, after a piece of a long unit, of the first. 0 if there is none."""
    if not within_unit and not _may_hide(data):
        last = data.rfind(b"<tu ")
        if last > 0:
            return last
    starts = unit_starts(data) or [0]
    return starts[0] if within_unit else starts[-1]


def _last_safe_tag(data: bytes, body: bytes) -> int:
    """Where to cut within a unit: before a tag that is whole and is neither hidden nor the end of the body."""
    end = data.find(b"</" + body)
    end = data.rfind(b"<", 0, len(data) if end < 0 else end)
    end = data.rfind(b"<", 0, max(end, 0))
    hiding = _UNIT_OR_HIDING.finditer(data) if _may_hide(data) else ()
    return next((found.start() for found in hiding if found.start() < end < found.end()), end)
