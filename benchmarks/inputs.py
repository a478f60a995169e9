"""The benchmarks' other inputs: skewed crawls, bitext, the paragraph files and titles."""

import base64
import random
from itertools import cycle, islice
from pathlib import Path

from xopen import xopen

from workload import HEAD, TAIL, Language, Shape, make_pages, page_text, unit, url, variant, write_crawl

# Real words in no order, so that a language check passes them as it does real text.
VOCABULARIES = (
    "the old house with their garden was never sold because everyone would rather live near this river",
    "das alte Haus mit ihrem Garten wurde niemals verkauft weil jeder lieber nahe diesem Fluss wohnen möchte",
)


def _sentences(count: int, code: str) -> list[str]:
    language, chance = Language(code), random.Random(0)
    return [language.sentence(tuple(chance.choices(range(20_000), k=9))) for _ in range(count)]


def _write_raw(out: Path, units: list[tuple], pages: dict[str, dict[str, bytes]]) -> None:
    for code, own in pages.items():
        write_crawl(out / "crawl/one" / code, list(own), list(own.values()))
    with xopen(out / "eng-deu.tmx.gz", "wb", 1) as tmx:
        tmx.write(HEAD)
        for number, (english, german, urls) in enumerate(units):
            tmx.write(unit(number, variant("en", english, urls), variant("de", german, urls)))
        tmx.write(TAIL)


def many_urls(out: Path, count: int = 2_000_000) -> None:
    """One unit with 2 million URLs a side, every one of them in the crawl."""
    urls = [f"https://shop.example/product/{n}" for n in range(count)]
    pages = {each: f"Product {n}\nAdd to basket.".encode() for n, each in enumerate(urls)}
    _write_raw(out, [("Add to basket.", "Add to basket.", urls)], {"eng": pages, "deu": pages})


def many_units(out: Path, lines: int = 100_000) -> None:
    """One page a side, with 100,000 units on it; some are not there verbatim."""
    sides = {code: _sentences(lines, code) for code in ("eng", "deu")}
    pages = {
        c: {"big": "\n".join(s if n % 70 else s[:-1] + " ." for n, s in enumerate(own)).encode()}
        for c, own in sides.items()
    }
    step = lines // 100_000
    _write_raw(out, [(a, b, ["big"]) for a, b in zip(sides["eng"][::step], sides["deu"][::step], strict=True)], pages)


def huge_page(out: Path) -> None:
    """As `many_units`, on pages of 50 MB."""
    many_units(out, 620_000)


def common_sentences(out: Path, count: int = 300_000) -> None:
    """Ten sentences on all of many pages, each of which also has one of its own."""
    urls = [f"https://shop.example/product/{n}" for n in range(count)]
    common = list(zip(_sentences(10, "eng"), _sentences(10, "deu"), strict=True))
    own = [(f"This is product {n}.", f"Dies ist Produkt {n}.") for n in range(count)]
    pages = {
        code: {each: "\n".join(pair[side] for pair in [own[n], *common]).encode() for n, each in enumerate(urls)}
        for side, code in enumerate(("eng", "deu"))
    }
    units = [(*pair, urls) for pair in common] + [(*pair, [each]) for pair, each in zip(own, urls, strict=True)]
    _write_raw(out, units, pages)


def bitext(out: Path, count: int = 200_000, distinct: int | None = None) -> None:
    out.mkdir()
    chance = random.Random(0)
    lines = (
        "\t".join(" ".join(chance.choices(each.split(), k=16)) for each in VOCABULARIES)
        for _ in range(distinct or count)
    )
    (out / "pairs.tsv").write_text("\n".join(islice(cycle(lines), count)) + "\n", encoding="utf-8")


def test_set(out: Path, count: int = 3000) -> None:
    """In documents of twenty segments."""
    bitext(out, count)
    lines = (out / "pairs.tsv").read_text(encoding="utf-8").splitlines(keepends=True)
    (out / "test.tsv").write_text("".join(f"d{n // 20}\t{line}" for n, line in enumerate(lines)), encoding="utf-8")


def paragraph_files(out: Path, count: int = 60_000) -> None:
    out.mkdir()
    languages = [Language("eng"), Language("deu")]
    with (out / "en-de.aligned-docs").open("wb") as documents, (out / "en-de.vecalign").open("wb") as sentences:
        for number, page in enumerate(make_pages(Shape(pages=count))):
            urls = "\t".join(url(number, each.code) for each in languages).encode()
            documents.write(
                b"\t".join([b"1", urls, *(base64.b64encode(page_text(number, page, each)) for each in languages)])
                + b"\n"
            )
            for sentence in (sentence for paragraph in page for sentence in paragraph):
                sentences.write(b"\t".join([urls, *(each.on_page(sentence).encode() for each in languages)]) + b"\n")


def long_pages(out: Path, lines: int) -> None:
    """One pair of pages, without any alignment."""
    out.mkdir()
    chance, pages = random.Random(0), []
    sentences = [(chance.randrange(10_000), chance.choices(range(17), k=chance.randint(5, 30))) for _ in range(lines)]
    for words in map(str.split, VOCABULARIES):
        own = (f"{' '.join(words[n] for n in chosen).capitalize()} {number}." for number, chosen in sentences)
        pages.append(base64.b64encode("\n".join(own).encode()))
    (out / "en-de.aligned-docs").write_bytes(b"\t".join([b"1", b"a.example/en", b"a.example/de", *pages]) + b"\n")


def titles(out: Path, most: int = 10**9) -> None:
    """So many bytes."""
    out.mkdir()
    words, chance = Language("ces").words, random.Random(0)

    def names(kind: str, item: str, tag: str) -> str:
        items = "".join(
            f"   <{item}>{' '.join(chance.choices(words, k=2))}</{item}>\n" for _ in range(chance.randrange(6))
        )
        return f'  <{kind} lang="{tag}">\n{items}  </{kind}>\n'

    kinds = (("redirects", "redirect"), ("textlinks", "textlink"), ("categories", "category"))
    rests = ["".join(names(*kind, tag) for kind in kinds for tag in ("cs", "tr")) for _ in range(1000)]
    with (out / "titles.xml").open("wb") as file:
        file.write(b"<translations>\n")
        while (size := file.tell()) < most:
            entries = "".join(f'  <entry lang="{tag}">{chance.choice(words)} {size}</entry>\n' for tag in ("cs", "tr"))
            file.write(f"<translation>\n{entries}{chance.choice(rests)}</translation>\n".encode())
        file.write(b"</translations>\n")
