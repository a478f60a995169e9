"""Seeded workloads in ParaCrawl's raw layout. The text is made up; the same arguments give the same files.

python benchmarks/workload.py OUT --pages 40000                    # dense: every page is wanted
python benchmarks/workload.py OUT --pages 10000 --unrelated 40     # sparse: one page in 41 is
"""

import argparse
import base64
import random
import string
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from xml.sax.saxutils import escape

from xopen import xopen

LETTERS = {"eng": string.ascii_lowercase, "rus": "абвгдежзиклмнопрстуфхцчшыэюя"}
PAGES_IN_SITE = 200
HEAD, TAIL = b'<?xml version="1.0"?>\n<tmx version="1.4">\n <header/>\n <body>\n', b" </body>\n</tmx>\n"


@dataclass(frozen=True)
class Shape:
    pages: int = 40_000
    unrelated: int = 0  # further pages for each wanted one
    paragraphs: int = 6  # the median; lengths are log-normal
    common: float = 0.12  # share of sentences that a site repeats, which gives units several URLs
    files: int = 2  # for each language
    kept: float = 1.0  # share of the units that the TMX has
    copies: int = 1  # of all that, each with sentences and sites of its own
    host: str = ""  # if all pages are of one site
    targets: tuple[str, ...] = ("deu",)
    seed: int = 0


@dataclass
class Language:
    code: str
    words: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        chance, letters = random.Random(self.code), LETTERS.get(self.code, string.ascii_lowercase + "äé")
        weights = [1 / (n + 3) for n in range(len(letters))]
        self.words = ["".join(chance.choices(letters, weights, k=2 + len(str(n)) + n % 4)) for n in range(20_000)]

    def sentence(self, numbers: tuple[int, ...]) -> str:
        return " ".join(self.words[n] for n in numbers).capitalize() + "."

    def on_page(self, numbers: tuple[int, ...]) -> str:
        """One sentence in fifty differs from its segment, as cleaning has made ParaCrawl's do."""
        text = self.sentence(numbers)
        return text[:-1] + "\u00a0." if sum(numbers) % 50 == 0 else text


def make_pages(shape: Shape) -> list[list[list[tuple[int, ...]]]]:
    """Pages as paragraphs of sentences of word numbers, which every language spells in its own way."""
    chance, zipf = random.Random(shape.seed), list(accumulate(1 / (n + 2) for n in range(20_000)))

    def sentence() -> tuple[int, ...]:
        return tuple(chance.choices(range(20_000), cum_weights=zipf, k=chance.randint(5, 22)))

    pages = []
    for number in range(shape.pages):
        if number % PAGES_IN_SITE == 0:
            shared = [sentence() for _ in range(100)]
        lengths = [chance.randint(1, 3) for _ in range(1 + int(shape.paragraphs * chance.lognormvariate(0, 0.8)))]
        pages.append(
            [
                [chance.choice(shared) if chance.random() < shape.common else sentence() for _ in range(n)]
                for n in lengths
            ]
        )
    return pages


def url(page: int, language: str, copy: int = 0) -> str:
    return (
        f"https://www.{'other' * bool(copy)}site{page // PAGES_IN_SITE}.example/{language}/articles/{copy}/{page}.html"
    )


def page_text(number: int, page: list, language: Language) -> bytes:
    menu = [language.words[(number // PAGES_IN_SITE + n) % 500].title() for n in range(12)]
    return "\n".join([*menu, *(" ".join(map(language.on_page, paragraph)) for paragraph in page)]).encode()


def variant(language: str, sentence: str, urls: list[str]) -> str:
    props = "".join(f'     <prop type="source-document">{each}</prop>\n' for each in urls)
    return f'    <tuv xml:lang="{language}">\n{props}     <seg>{escape(sentence)}</seg>\n    </tuv>\n'


def unit(number: int, *variants: str) -> bytes:
    props = '    <prop type="collection">made-up</prop>\n    <prop type="score-bicleaner">0.9</prop>\n'
    return f'   <tu tuid="{number}">\n{props}{"".join(variants)}   </tu>\n'.encode()


def write_crawl(folder: Path, urls: list[str], pages: list[bytes]) -> None:
    """Adds a gzip member to both files."""
    folder.mkdir(parents=True, exist_ok=True)
    with xopen(folder / "url.gz", "ab", 6, threads=0) as file:
        file.write("".join(f"{each}\n" for each in urls).encode())
    with xopen(folder / "text.gz", "ab", 6, threads=0) as file:
        file.writelines(base64.b64encode(page) + b"\n" for page in pages)


def in_chunks(items: list, shape: Shape) -> list[list]:
    """Copies take turns, so that none lies in one place."""
    size = max(len(items), 1) if shape.copies == 1 else 100
    return [items[first : first + size] for first in range(0, len(items), size)]


def marked(text: bytes, ending: bytes, copy: int) -> bytes:
    return text.replace(ending, b" c%d%b" % (copy, ending)) if copy else text


def rehosted(text: bytes, copy: int, shape: Shape) -> bytes:
    text = text.replace(b"://www.", b"://www.c%d" % copy) if copy else text
    return text.replace(b".example/", f".{shape.host}/".encode()) if shape.host else text


def write_workload(out: Path, shape: Shape) -> None:
    out.mkdir(parents=True)
    pages, chance = make_pages(shape), random.Random(shape.seed)
    languages = {code: Language(code) for code in ("eng", *shape.targets)}
    order = chance.sample(range(len(pages)), len(pages))
    for code, language in languages.items():
        for file in range(shape.files):
            folder, own = out / f"crawl/part{file}/{code}", order[file :: shape.files]
            for some in in_chunks(own, shape):
                urls, texts = [url(n, code) for n in some], [page_text(n, pages[n], language) for n in some]
                write_crawl(
                    folder,
                    [rehosted(each.encode(), copy, shape).decode() for copy in range(shape.copies) for each in urls],
                    [marked(each, b".", copy) for copy in range(shape.copies) for each in texts],
                )
            member = (folder / "text.gz").read_bytes() if shape.unrelated else b""
            with (folder / "text.gz").open("ab") as texts, xopen(folder / "url.gz", "ab", 6, threads=0) as urls:
                for copy in range(1, shape.unrelated + 1):
                    texts.write(member)
                    urls.write("".join(f"{url(n, code, copy)}\n" for n in own).encode())
    holders: dict[tuple[int, ...], dict[int, None]] = {}
    for number, page in enumerate(pages):
        for sentence in (sentence for paragraph in page for sentence in paragraph):
            holders.setdefault(sentence, {})[number] = None
    units = chance.sample(list(holders.items()), round(shape.kept * len(holders)))
    for target in shape.targets:
        with xopen(out / f"eng-{target}.tmx.gz", "wb", 6, threads=0) as tmx:
            tmx.write(HEAD)
            for some in in_chunks(list(enumerate(units, 1)), shape):
                text = b"".join(
                    unit(
                        number,
                        *(
                            variant(c, languages[c].sentence(words), [url(n, c) for n in where])
                            for c in ("eng", target)
                        ),
                    )
                    for number, (words, where) in some
                )
                tmx.writelines(rehosted(marked(text, b".</seg>", copy), copy, shape) for copy in range(shape.copies))
            tmx.write(TAIL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    for name, default in vars(Shape()).items():
        many = {"nargs": "+"} if isinstance(default, tuple) else {"type": type(default)}
        parser.add_argument(f"--{name}", default=default, **many)
    arguments = vars(parser.parse_args())
    write_workload(arguments.pop("out"), Shape(**arguments))
