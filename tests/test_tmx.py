"""TMX files as people really save them, and cutting them into chunks."""

import gzip
import lzma
import random
import re
from xml.etree import ElementTree

import pytest

from paracrawl_builder.engine import Tally
from paracrawl_builder.files import decompress
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.tmx import chunks as tmx_chunks
from paracrawl_builder.sources.tmx.elements import ElementReader
from paracrawl_builder.sources.tmx.plain import Element
from paracrawl_builder.sources.tmx.units import UnitParser
from support.corpus import HEAD, TAIL, rows, site, tmx_text


def declared(text, encoding):
    return text.replace('version="1.0"', f'version="1.0" encoding="{encoding}"')


FORMS = {
    "not compressed": str.encode,
    "xz": lambda t: lzma.compress(t.encode()),
    "several gzip members": lambda t: gzip.compress(t.encode()[:999]) + gzip.compress(t.encode()[999:]),
    "byte order mark": lambda t: t.encode("utf-8-sig"),
    "UTF-16": lambda t: declared(t, "UTF-16").encode("utf-16"),
    "UTF-16 big-endian, undeclared": lambda t: ("\ufeff" + t).encode("utf-16-be"),
    "Latin-1": lambda t: declared(t, "ISO-8859-1").encode("latin-1"),
    "character references": lambda t: t.encode("ascii", "xmlcharrefreplace"),
    "CRLF": lambda t: t.replace("\n", "\r\n").encode(),
    "one line": lambda t: re.sub(r">\s+<", "><", t).encode(),
    "DOCTYPE": lambda t: t.replace("<tmx", '<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx').encode(),
    "own entity": lambda t: (
        t.replace("Gärtner", "&g;").replace("<tmx", '<!DOCTYPE tmx [<!ENTITY g "Gärtner">]><tmx').encode()
    ),
    "namespace": lambda t: t.replace("<tmx", '<tmx xmlns="http://www.lisa.org/tmx14"').encode(),
    "prefix": lambda t: re.sub(r"<(/?)(?=\w)", r"<\1t:", t).replace("<t:tmx", '<t:tmx xmlns:t="urn:t"').encode(),
    "lang=": lambda t: (
        t.replace('xml:lang="en"', "lang='eN-uS'").replace('xml:lang="de"', 'o-tmf="x" xml:lang = "ger"').encode()
    ),
    "inline codes": lambda t: re.sub(
        r"<seg>(\w+) ", r'<seg><bpt i="1">&lt;b></bpt><hi>\1</hi><ept i="1">&lt;/b></ept> <ph/>', t
    ).encode(),
    "CDATA and comments": lambda t: (
        t.replace("<seg>", "<!-- <tu > --><seg><![CDATA[").replace("</seg>", "]]></seg>").encode()
    ),
    "a third language, notes": lambda t: t.replace(
        '<tuv xml:lang="de">', '<tuv xml:lang="fr"><seg>Non.</seg></tuv><tuv xml:lang="de"><note>n</note>'
    ).encode(),
    "one-sided units": lambda t: t.replace(
        " <tu ", '<tu><tuv xml:lang="en"><seg>Alone.</seg></tuv></tu><tu/> <tu '
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(build, raw, built, form):
    corpus = site(pages=30)
    corpus.write(raw)
    (raw / "eng-deu.tmx.gz").write_bytes(FORMS[form](tmx_text(corpus.units)))
    assert build() == rows(built / "out")


def random_tmx(chance):
    def text():
        pieces = ["a", "ü", " ", "&lt;tu ", "&amp;lt;", "&#10;", "&quot;", ">", "\r\n", "tu"]
        rare = ["<![CDATA[<tu tuid='9'>]]>", "<!-- </tu><tu > -->", "<?pi <tu ?>", "<hi>x</hi>"]
        return "".join(chance.choice(rare if chance.random() < 0.03 else pieces) for _ in range(chance.randrange(8)))

    def variant(tag):
        urls = "".join(
            f'<prop type="source-document">h/{chance.randrange(99)}</prop>' for _ in range(chance.choice([0, 1, 2, 60]))
        )
        return f'<tuv xml:lang="{tag}">{urls}<prop type="other">x</prop><seg>{text()}</seg></tuv>'

    units = (
        chance.choice([f'<tu tuid="{n}">', f'<tu\n tuid="{n}">', "<tu>"])
        + "".join(map(variant, chance.sample(["en", "de", "fr"], chance.choice([1, 2, 3, 3, 3]))))
        + chance.choice(["</tu>", "</tu>\n"])
        for n in range(40)
    )
    return HEAD + "".join(units) + TAIL


FLAWS = [
    "<",
    ">",
    "&",
    '"',
    "/",
    "&#1;",
    "&x;",
    "]]>",
    "\x0b",
    "\uffff",
    "</seg>",
    "<seg>",
    "</tuv>",
    " a='1'",
    " tuid='2'",
]


@pytest.mark.parametrize("seed", range(4))
def test_a_unit_is_skipped_just_if_a_parser_would_refuse_it(seed):
    chance, envelope = random.Random(seed), tmx_chunks.Envelope(HEAD.encode(), TAIL.encode(), None, is_plain=True)
    whole = b'<tu tuid="1" datatype="Text"><prop type="x">y</prop>'
    whole += '<tuv xml:lang="en"><seg>ä &amp; b</seg></tuv></tu>'.encode()
    refused = 0
    for _ in range(500):
        at, flaw = chance.randrange(len(whole) + 1), chance.choice(["", *FLAWS]).encode()
        unit, skipped = whole[:at] + flaw + whole[at + chance.choice([0, 0, 1, 6]) :], []
        batches = list(ElementReader(envelope, "t", skipped.append).read(unit, 1))
        try:
            tree = ElementTree.fromstring(envelope.head + unit + envelope.tail)
        except ElementTree.ParseError:
            refused += 1
            assert skipped and not batches, unit
        else:
            texts = [row["text"] for batch in batches for row in batch.to_pylist() if row["kind"] == Element.SEGMENT]
            assert not skipped and texts == [seg.text for seg in tree.iterfind("body/tu/tuv/seg")], unit
    assert 100 < refused < 490


@pytest.mark.parametrize("seed", range(40))
def test_chunks_of_any_size_parse_as_the_whole_file_does(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    text = random_tmx(chance).encode()
    expected = []
    for unit in ElementTree.fromstring(text).iter("tu"):
        sides = {next(iter(each.attrib.values())): each for each in unit}
        segments = ["".join(sides[tag].find("seg").itertext()).strip() for tag in ("en", "de") if tag in sides]
        if len(segments) == 2 and all(segments):
            urls = {prop.text for prop in sides["de"].iterfind("prop[@type='source-document']")}
            expected.append((unit.get("tuid"), *segments, len(urls)))
    (tmp_path / "t.tmx").write_bytes(text)
    monkeypatch.setattr(decompress, "BLOCK", chance.choice([7, 100, 1000, 20_000]))
    monkeypatch.setattr(tmx_chunks, "PIECE", chance.choice([400, 2000, 1 << 20]))
    envelope, chunks = tmx_chunks.read_tmx(Source.at(tmp_path / "t.tmx"))
    batches = UnitParser(envelope, Pair("eng", "deu"), "t", Tally()).batches(chunks, chance.choice([1, 5000]))
    got = [row for batch in batches for row in batch.to_pylist()]
    assert [(row["id"], row["source"], row["target"], len(row["target_urls"])) for row in got] == expected
