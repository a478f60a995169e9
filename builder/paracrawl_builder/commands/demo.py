import argparse
import base64
import gzip
import html
import json
import tempfile
from pathlib import Path

from paracrawl_builder.commands.build import build
from paracrawl_builder.commands.results import Built
from paracrawl_builder.commands.show import show
from paracrawl_builder.commands.terminal import add_options, path_argument, say
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.loading.prebuilt import Prebuilt
from paracrawl_builder.dataset.replacing import OVERWRITE
from paracrawl_builder.files.commit import claim
from paracrawl_builder.names import Config

DEMO_CONFIG = "eng-deu.both_contexts"
_NOTE = "MADE-UP.txt"


def demo(folder: Path, overwrite: bool = False) -> Built:
    """Writes a made-up site into `raw` in the folder, and builds it into `out`."""
    _write_sample(folder / "raw")
    return build(DEMO_CONFIG, folder / "out", quiet=True, raw_dir=folder / "raw", overwrite=overwrite)


def _write_sample(raw: Path) -> None:
    sample = json.loads(Path(__file__).with_name("demo.json").read_bytes())
    units = "".join(
        f'<tu tuid="{number}"><prop type="collection">demo</prop>'
        f"{_variant('en', english, english_pages)}{_variant('de', german, german_pages)}</tu>\n"
        for number, (english, german, english_pages, german_pages) in enumerate(sample["units"], 1)
    )
    contents = {"eng-deu.tmx.gz": f'<tmx version="1.4"><header srclang="en"/><body>\n{units}</body></tmx>\n'.encode()}
    for language, tag in (("eng", "en"), ("deu", "de")):
        pages = {url.encode(): page.encode() for url, page in sample["pages"].items() if f"/{tag}/" in url}
        contents[f"crawl/demo/{language}/url.gz"] = b"".join(url + b"\n" for url in pages)
        contents[f"crawl/demo/{language}/text.gz"] = b"".join(base64.b64encode(page) + b"\n" for page in pages.values())
    claim(raw, _NOTE, "demo sample")
    raw.mkdir(parents=True, exist_ok=True)
    (raw / _NOTE).write_text(sample["about"] + "\n")
    for name, content in contents.items():
        (raw / name).parent.mkdir(parents=True, exist_ok=True)
        (raw / name).write_bytes(gzip.compress(content, mtime=0))


def _variant(tag: str, sentence: str, pages: list[str]) -> str:
    urls = "".join(f'<prop type="source-document">https://ferry.example/{tag}/{page}</prop>' for page in pages)
    return f'<tuv xml:lang="{tag}">{urls}<seg>{html.escape(sentence, quote=False)}</seg></tuv>'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "keep the sample in DIR/raw and the result in DIR/out"
    parser.add_argument("--keep", type=path_argument, metavar="DIR", help=about)
    add_options(parser, "replacing", [OVERWRITE])


def run(arguments: argparse.Namespace) -> None:
    print("Building a made-up sample: every page, sentence and address in it was written for this demo.")
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        built = demo(folder, bool(arguments.overwrite))
        print(*show(Prebuilt(Config.parse(DEMO_CONFIG), folder / "out"), None, Options(), slice(0, 3)), sep="\n")
    print("\nLines marked | are the context; the line marked > is the sentence.\n")
    say(built if arguments.keep else built.configs[DEMO_CONFIG].summary)
    if not arguments.keep:
        print("To look at the files, run: paracrawl-context demo --keep demo")
