"""The demo's made-up site, and writing it in ParaCrawl's raw layout."""

import base64
import gzip
import json
from importlib import resources
from pathlib import Path
from xml.sax.saxutils import escape

from paracrawl_builder.files.commit import claim

_NOTE = "MADE-UP.txt"


def write_sample(raw: Path) -> None:
    sample = json.loads(resources.files(__name__).joinpath("sample.json").read_bytes())
    units = "".join(
        f'<tu tuid="{number}"><prop type="collection">demo</prop>'
        f"{_variant('en', english, english_pages)}{_variant('de', german, german_pages)}</tu>\n"
        for number, (english, german, english_pages, german_pages) in enumerate(sample["units"], 1)
    )
    files = {"eng-deu.tmx.gz": f'<tmx version="1.4"><header srclang="en"/><body>\n{units}</body></tmx>\n'}
    for language, tag in (("eng", "en"), ("deu", "de")):
        pages = {url: text for url, text in sample["pages"].items() if f"/{tag}/" in url}
        files[f"crawl/demo/{language}/url.gz"] = "".join(f"{url}\n" for url in pages)
        files[f"crawl/demo/{language}/text.gz"] = "".join(
            f"{base64.b64encode(t.encode()).decode()}\n" for t in pages.values()
        )
    claim(raw, _NOTE, "demo sample")
    raw.mkdir(parents=True, exist_ok=True)
    (raw / _NOTE).write_text(sample["about"] + "\n")
    for name, content in files.items():
        (raw / name).parent.mkdir(parents=True, exist_ok=True)
        (raw / name).write_bytes(gzip.compress(content.encode()))


def _variant(tag: str, sentence: str, pages: list[str]) -> str:
    urls = "".join(f'<prop type="source-document">https://ferry.example/{tag}/{page}</prop>' for page in pages)
    return f'<tuv xml:lang="{tag}">{urls}<seg>{escape(sentence)}</seg></tuv>'
