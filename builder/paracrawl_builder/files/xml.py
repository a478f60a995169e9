"""Streaming the records of an XML file that is read whole or not at all."""

from collections.abc import Iterator

from lxml import etree

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.source import Progress, Source

MAX_RECORD = 32 << 20
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2]


def text_of(element: etree._Element) -> str:
    """On one line, whatever line breaks or tabs its entities stood for."""
    return " ".join(("".join(element.itertext()) if len(element) else element.text or "").split())


def records(source: Source, tag: str, progress: Progress | None = None) -> Iterator[etree._Element]:
    """Each element called `tag`, in any namespace. It is dropped when the next is asked for."""
    parser = etree.XMLPullParser(
        tag="{*}" + tag, resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True
    )
    unfinished = 0
    try:
        for block in source.blocks(progress=progress):
            parser.feed(block)
            unfinished += len(block)
            for _, element in parser.read_events():
                unfinished = 0
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
            if unfinished > MAX_RECORD:
                raise InputError(f"{source.location}: no <{tag}> ends in {MAX_RECORD >> 20} MiB. Is it the right file?")
        parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source.location} is cut off or not well-formed XML: {error.msg}") from error
