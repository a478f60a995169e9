"""Writing raw inputs, and reading what was built."""

import base64
import gzip
import json
import random
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

import pyarrow.parquet as pq

HEAD = '<?xml version="1.0"?>\n<tmx version="1.4">\n <header srclang="en"/>\n <body>\n'
TAIL = " </body>\n</tmx>\n"


def variant(tag, sentence, urls):
    props = "".join(f'   <prop type="source-document">{escape(url)}</prop>\n' for url in urls)
    return f'  <tuv xml:lang="{tag}">\n{props}   <seg>{escape(sentence)}</seg>\n  </tuv>\n'


def unit_xml(number, source, target, source_urls, target_urls, score=0.9, tags=("en", "de")):
    return (
        f' <tu tuid="{number}">\n  <prop type="collection">one</prop>\n  <prop type="score-bicleaner">{score}</prop>\n'
        f"{variant(tags[0], source, source_urls)}{variant(tags[1], target, target_urls)} </tu>\n"
    )


def tmx_text(units, tags=("en", "de")):
    return HEAD + "".join(unit_xml(n, *unit, tags=tags) for n, unit in enumerate(units, 1)) + TAIL


def write_gzip(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data.encode() if isinstance(data, str) else data, 1))
    return path


def encoded(page):
    return base64.b64encode(page.encode() if isinstance(page, str) else page)


def write_pages(folder, pages):
    pages = list(pages.items()) if isinstance(pages, dict) else pages
    write_gzip(folder / "url.gz", "".join(f"{url}\n" for url, _ in pages))
    write_gzip(folder / "text.gz", b"".join(encoded(page) + b"\n" for _, page in pages))


@dataclass
class Corpus:
    """Units are (English, German, English URLs, German URLs[, score]); pages are by language and URL."""

    units: list = field(default_factory=list)
    eng: dict = field(default_factory=dict)
    deu: dict = field(default_factory=dict)

    def write(self, raw):
        write_gzip(raw / "eng-deu.tmx.gz", tmx_text(self.units))
        write_pages(raw / "crawl/one/eng", self.eng)
        write_pages(raw / "crawl/one/deu", self.deu)
        return raw

    def add_pair(self, name, paragraphs, host="a.example", heads=("Menu", "Menü")):
        """Two pages from lists of (English, German) sentences, each of which becomes a unit."""
        urls = [f"https://{host}/{tag}/{name}" for tag in ("en", "de")]
        for side, pages in enumerate((self.eng, self.deu)):
            pages[urls[side]] = "\n".join([heads[side], *(" ".join(s[side] for s in each) for each in paragraphs)])
        self.units += [(*pair, urls[:1], urls[1:]) for each in paragraphs for pair in each]
        return self


_WORDS = (
    (
        "The gardener|Our neighbour|A young teacher|The old captain",
        "Der Gärtner|Unser Nachbar|Ein junger Lehrer|Der alte Kapitän",
    ),
    ("counted|painted|carried|found", "zählte|bemalte|trug|fand"),
    (
        "wooden boxes|green bottles|heavy stones|small boats",
        "hölzerne Kisten|grüne Flaschen|schwere Steine|kleine Boote",
    ),
    (
        "behind the house|near the river|in the morning|with great care",
        "hinter dem Haus|nahe dem Fluss|am Morgen|mit großer Sorgfalt",
    ),
)


def sentence_pair(chance, number):
    picks = [chance.randrange(4) for _ in _WORDS]
    sides = ([choices[side].split("|")[pick] for choices, pick in zip(_WORDS, picks, strict=True)] for side in (0, 1))
    return tuple(f"{who} {did} {number} {what} {where}." for who, did, what, where in sides)


def site(seed=0, pages=12, hosts=3, paragraphs=4):
    """Pages that translate each other, a sentence that all of them share, and units in no order."""
    chance, corpus, number = random.Random(seed), Corpus(), 1
    shared = ("Thank you for reading this page.", "Danke, dass Sie diese Seite gelesen haben.")
    for page in range(pages):
        text = [
            [sentence_pair(chance, number := number + 1) for _ in range(chance.randint(1, 5))]
            for _ in range(paragraphs)
        ]
        corpus.add_pair(f"page{page}", [*text, [shared]], f"site{page % hosts}.example")
        corpus.units.pop()
    corpus.units.append((*shared, list(corpus.eng), list(reversed(corpus.deu))))
    chance.shuffle(corpus.units)
    return corpus


def rows(out, config="eng-deu.both_contexts", split="*"):
    pair, view = config.split(".")
    files = sorted((Path(out) / view / pair).glob(f"{split}-*.parquet"))
    return [row for file in files for row in pq.read_table(file).to_pylist()]


def entry(out, config="eng-deu.both_contexts"):
    return next(each for each in json.loads((out / "report.json").read_text())["entries"] if each["config"] == config)


def counts(out, *ledger, config="eng-deu.both_contexts"):
    return next(each["counts"] for each in entry(out, config)["counts"]["ledgers"] if each["of"] == list(ledger))


def snapshot(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "/." not in str(path.relative_to(folder.parent))
    }
