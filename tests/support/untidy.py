"""A corpus with something for every option to act on, in every view."""

import random
from xml.sax.saxutils import escape

from support.corpus import Corpus, sentence_pair, write_gzip, write_pages

ADDRESS, PHONE, BAD_SITE, BAD_WORD = "ann@post.example", "+43 512 598 501", "bad.example", "scoundrel"
TEST_SENTENCE = "This very sentence belongs to the secret test set."
FAULTS = [
    (f"Please write to {ADDRESS} or call {PHONE} today.", f"Bitte schreiben Sie heute noch an {ADDRESS}."),
    (f"That {BAD_WORD} took all of our green bottles away.", "Dieser Schuft nahm uns alle grünen Flaschen weg."),
    (TEST_SENTENCE, "Genau dieser Satz gehört zu den geheimen Testdaten."),
    ("Nous avons toujours aimé les promenades au bord de la mer.", "Wir mochten Spaziergänge am Meer schon immer."),
    ("The cat is sleeping on the warm sofa again.", "Die Steuererklärung muss bis Ende Mai abgegeben werden."),
    ("The old bridge over the river is 40 metres long.", "Die alte Brücke über den Fluss ist 75 Meter lang."),
    ("Have you ever seen the old harbour by night?", "Haben Sie den alten Hafen jemals bei Nacht gesehen?"),
    ('She said "good morning" to all of the children.', "Sie wünschte allen Kindern einen guten Morgen."),
]
FOOTER = ("Thank you for reading this page.", "Danke, dass Sie diese Seite gelesen haben.")
ENTRY = """<translation><entry lang="en">{}</entry><entry lang="de">{}</entry>
<redirects lang="en"><redirect>Also known</redirect></redirects>
<textlinks lang="de"><textlink>dort</textlink></textlinks>
<categories lang="en"><category>{kind}</category></categories>
<categories lang="de"><category>{kind}</category></categories>
</translation>"""


def untidy_corpus(seed=0):
    chance, corpus, numbers = random.Random(seed), Corpus(), iter(range(10**6))

    def prose(count):
        return [sentence_pair(chance, next(numbers)) for _ in range(count)]

    def add(name, paragraphs, host):
        heads = (
            f"{name} | Home\nShop\nWelcome to {name}, dear guest.",
            f"{name} | Start\nLaden\nWillkommen bei {name}.",
        )
        corpus.add_pair(name, [*paragraphs, [FOOTER]], host, heads)
        corpus.units.pop()

    half_translated = (FAULTS[4][1], FAULTS[1][0].replace(BAD_WORD, "man"))
    add("mixed", [[half_translated], prose(4)], "mixed.example")
    del corpus.units[0]
    for number in range(36):
        add(f"page{number}", [prose(chance.randint(4, 6)), prose(chance.randint(1, 2))], f"site{number % 12}.example")
    for number, fault in enumerate(FAULTS * 2):
        host = f"www.{BAD_SITE}" if number % 5 == 0 else "faults.example"
        fault = tuple(f"{side} ({number})" if number >= len(FAULTS) else side for side in fault)
        add(f"fault{number}", [[*prose(2), fault, *prose(3)], prose(4)], host)
    twice = [prose(5)]
    for name in ("original", "copy"):
        add(name, twice, "copies.example")
    # Its two sides share their numbers, and so about half of their words.
    add(
        "figures",
        [[(f"We counted {n} 2 3 4 5 6 7 8 9 boats.", f"Wir zählten {n} 2 3 4 5 6 7 8 9 Boote.") for n in (10, 11, 12)]],
        "a.example",
    )
    corpus.eng = {url: page.replace('"good morning"', "“good morning”") for url, page in corpus.eng.items()}
    corpus.deu = {url: page.replace("guten Morgen", "guten Mor\u00adgen") for url, page in corpus.deu.items()}
    corpus.units = [(*unit, 0.4 if number % 7 == 3 else 0.9) for number, unit in enumerate(corpus.units)]
    corpus.add_pair("thinned", [prose(8)])
    del corpus.units[-5:-2]
    corpus.units.append((*FOOTER, list(corpus.eng), list(corpus.deu)))
    chance.shuffle(corpus.units)
    return corpus


def write_untidy(raw, seed=0):
    """With a second collection, a page that is damaged, and the same pairs as titles and as a table."""
    corpus = untidy_corpus(seed)
    for language, pages in (("eng", corpus.eng), ("deu", corpus.deu)):
        url = next(url for url in pages if url.endswith("page3"))
        write_pages(raw / "crawl/two" / language, {url: pages.pop(url)})
    corpus.write(raw)
    write_gzip(raw / "crawl/broken/eng/url.gz", next(iter(corpus.eng)) + "\n")
    write_gzip(raw / "crawl/broken/eng/text.gz", "not*base64\n")
    with (raw / "crawl/broken/eng/url.gz").open("ab") as urls, (raw / "crawl/broken/eng/text.gz").open("ab") as texts:
        urls.write((raw / "crawl/two/eng/url.gz").read_bytes())
        texts.write((raw / "crawl/two/eng/text.gz").read_bytes())
    pairs = [
        *FAULTS,
        *(unit[:2] for unit in corpus.units[:20]),
        FAULTS[0],
        ("Taxi", "Taxi"),
        ("Note: no", "Hinweis: nein"),
    ]
    entries = [ENTRY.format(*map(escape, pair), kind=("Odd", "Even")[n % 2]) for n, pair in enumerate(pairs)]
    (raw / "titles.xml").write_text(f"<all>{''.join(entries)}<translation/></all>")
    (raw / "pairs.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in pairs) + "alone\n")
    placed = [
        [urls[0], others[0], english, german, german.partition(" ")[2]]
        for english, german, urls, others, *_ in corpus.units[9:]
    ]
    (raw / "placed.tsv").write_text("".join("\t".join(row) + "\n" for row in placed))
    for name, line in {"domains": BAD_SITE, "words": BAD_WORD, "tests": TEST_SENTENCE, "kinds": "Odd"}.items():
        (raw / name).write_text(line + "\n")
    return raw


def flags(options):
    """Keywords as words of a command line."""
    spelled = {name: "--" + name.replace("_", "-") for name in options} | {
        "raw_dir": "--raw",
        "bitext_columns": "--columns",
    }
    return [
        word
        for name, value in options.items()
        for word in ([spelled[name]] if value is True else [spelled[name], value])
    ]
