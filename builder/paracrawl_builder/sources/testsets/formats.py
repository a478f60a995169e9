"""Reading test sets: WMT XML, WMT SGML, `<d>` documents, and ContraPro's JSON."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from paracrawl_builder.core.text.tokens import unescaped
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.delimited import NOT_UTF8, Delimited, Record
from paracrawl_builder.files.lines import text_lines
from paracrawl_builder.files.source import Source
from paracrawl_builder.files.xml import local_name, records, text_of
from paracrawl_builder.names import DOCUMENT

MAX_SIZE = 256 << 20  # test sets are held in memory
_ATTRIBUTES = r"""((?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))*)\s*"""
_SGML_TAG = re.compile(rf"<(/?)(srcset|refset|tstset|doc|p|hl|seg){_ATTRIBUTES}(/?)>", re.I)
_SGML_ATTRIBUTE = re.compile(r"""([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")


@dataclass
class Text:
    """One document in one language."""

    id: str
    language: str | None  # as the file spells it
    segments: dict[str, str] = field(default_factory=dict)  # by id
    paragraph_starts: set[str] = field(default_factory=set)
    is_source: bool = False

    @property
    def filled(self) -> int:
        return sum(map(bool, self.segments.values()))

    def add(self, source: Source, number: str | None, text: str, starts_paragraph: bool) -> None:
        number = number or str(len(self.segments) + 1)
        if number in self.segments:
            raise InputError(f"{source.location}: document {self.id} has two segments with the id {number}")
        self.segments[number] = " ".join(text.split())
        if starts_paragraph:
            self.paragraph_starts.add(number)


def format_of(source: Source) -> str:
    """By content: "xml", "sgml", "json", "marked" (by `<d>` lines) or "lines"."""
    size, head = 0, b""
    for block in source.utf8_blocks():
        size, head = size + len(block), head or block
        if size > MAX_SIZE:
            raise InputError(f"{source.location} has over {MAX_SIZE >> 20} MiB, which is too much for a test set")
    if not head.strip():
        raise InputError(f"{source.location} is empty")
    if re.match(rb"\s*(\[\s*)?\{\s*\"", head):
        return "json"
    if head.split(None, 1)[0] == DOCUMENT.encode():
        return "marked"
    if head.lstrip().startswith(b"<") and re.search(rb"(?i)<(srcset|refset|tstset)[\s>]", head):
        return "sgml"
    return "xml" if re.match(rb"\s*<(\?xml|!|([\w.-]+:)?dataset)", head) else "lines"


def xml_texts(source: Source) -> Iterator[Text]:
    """Each document's source, then its references."""
    for document in records(source, "doc"):
        for side in (each for each in document if local_name(each) in ("src", "ref")):
            text = Text(document.get("id", ""), side.get("lang"), is_source=local_name(side) == "src")
            for segment in side.iter("{*}seg"):
                text.add(source, segment.get("id"), text_of(segment), segment.getprevious() is None)
            yield text


def sgml_texts(source: Source) -> Iterator[Text]:
    """WMT's SGML is not XML: `&` and `<` stand bare in its text. So only its own few tags are markup."""
    content = "\n".join(text_lines(source))
    language, is_source, text, opened, new_paragraph = None, False, None, None, True
    for tag in _SGML_TAG.finditer(content):
        closes, name = bool(tag[1]), tag[2].lower()
        attributes = {key.lower(): html.unescape(a or b or c) for key, a, b, c in _SGML_ATTRIBUTE.findall(tag[3])}
        if opened and name in ("p", "hl"):
            continue  # within a segment, it is text
        if bool(opened) != (name == "seg" and closes) or (name == "seg" and text is None):
            line = content.count("\n", 0, tag.start()) + 1
            raise InputError(f"{source.location}, line {line:,}: {tag[0][:20]} is out of place; is a </seg> missing?")
        if name == "seg" and text:
            opened = opened or (attributes.get("id"), tag.end())
            if closes or tag[4]:
                text.add(source, opened[0], unescaped(content[opened[1] : tag.start()]), new_paragraph)
                opened, new_paragraph = None, False
        elif name == "doc":
            yield from [text] if text else []
            text = None if closes else Text(attributes.get("docid", ""), language, is_source=is_source)
        elif name.endswith("set") and not closes:
            is_source = name == "srcset"
            language = attributes.get("srclang" if is_source else "trglang")
        new_paragraph |= name != "seg"
    if text or opened or not re.search(r"(?i)</(src|ref|tst)set\s*>", content[-200:]):
        raise InputError(f"{source.location} is cut off: it does not end with the closing tag of its set")


def marked_texts(source: Source) -> Iterator[Text]:
    texts: list[Text] = []
    for line in filter(str.strip, text_lines(source)):
        if line.strip() == DOCUMENT or not texts:
            texts.append(Text(str(len(texts) + 1), None))
        if line.strip() != DOCUMENT:
            texts[-1].add(source, None, line, starts_paragraph=False)
    return iter(texts)


def whole_records(table: Delimited) -> list[Record]:
    """A test set may lose nothing, so any damage is an error."""
    records = list(table.records())
    for record in (record for record in records if record.fault):
        cure = ". Save the file as UTF-8" if record.fault == NOT_UTF8 else ""
        raise InputError(f"{table.source.location}, line {record.line + 1:,} cannot be read: {record.fault}{cure}.")
    return records


TEXT_READERS = {"xml": xml_texts, "sgml": sgml_texts, "marked": marked_texts}


def contrastive_examples(source: Source) -> list[dict[str, Any]]:
    content = b"".join(source.utf8_blocks())
    try:
        is_list = content.lstrip().startswith(b"[")
        examples = (
            json.loads(content) if is_list else [json.loads(line) for line in content.split(b"\n") if line.strip()]
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source.location} is cut off or not JSON: {error}") from error
    for number, example in enumerate(examples, 1):
        try:
            variants = [each["contrastive"] for each in example["errors"]]
            " ".join([example["src segment"], example["ref segment"], *variants])  # fails unless all are text
        except (KeyError, TypeError) as error:
            raise InputError(
                f'{source.location}, example {number}: expected "src segment", "ref segment" and "errors", '
                'each of those with a "contrastive", as in ContraPro'
            ) from error
    return examples
