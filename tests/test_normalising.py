"""What `clean` mends, what it leaves alone, and what it drops as junk."""

import json

import pytest

from support.corpus import HEAD, TAIL, counts, rows
from support.scripts import TEXTS

CONFIG = "eng-deu.sentences"


@pytest.fixture
def cleaned(cli, out, tmp_path):
    def run(pairs, *options):
        (tmp_path / "a.json").write_text(json.dumps([{"en": source, "de": target} for source, target in pairs]))
        words = ("--pair", "en-de", "--out", out, "--recipe", "light", "--language-check", "off", *options)
        cli("clean", tmp_path / "a.json", *words)
        return [(row["l1_sentence"], row["l2_sentence"]) for row in rows(out, CONFIG)]

    return run


CORRECT = [
    "Diz “IRMÃ” e «MAÇÃ», ou AMANHÃ…",
    "Ø±3 mm, 5×½, 4 Å² und Ø½",
    "„Mein Fuß“ und »groß«, weiß…",
    "«\xa0La liberté\xa0» du CAFÉ’s, “café…”",
    "É\xa0verdade, “É”",
    "Úžasná VÝŠKA, NÍŽE nížší",
    "”HYVÄ” och ”PÅ”",
    "R&D, &notes; and &copy=1",
    "Press <Enter> if x < 5 and y > 3, or use the <b> element or <name@a.example>",
    "می\u200cخواهم, क्\u200dष, ก\u200bข, 全角\u3000Ａ, ½ ﬁ",
    *(text for texts in TEXTS.values() for text in texts),
]
MENDED = {
    "mojibake": {
        "Die FÃ¤hre": "Die Fähre",
        "Itâ€™s here": "It’s here",
        "ÐŸÑ€Ð¸Ð²ÐµÑ‚": "Привет",
        "Isto Ã© bom": "Isto é bom",
        "A CÃ”TE": "A CÔTE",
        "OÃ¹ est-il": "Où est-il",
        "Go 1 â†’ 2": "Go 1 → 2",
        "Diz “IRMÃ” na FÃ¤hre": "Diz “IRMÃ” na Fähre",
        "Only 20Â°C": "Only 20°C",
        "Die æ¸¡è½®": "Die 渡轮",
    },
    "markup": {
        "<p>The <b>sea</b>.</p>": "The sea.",
        "One<br>two <BR /> three": "One two three",
        'See <a href="x?a=1">this</a><x id="1"/>': "See this",
        "It ends</span>": "It ends",
    },
    "entities": {"Fish &amp; chips": "Fish & chips", "Use &lt;b&gt;x&lt;/b&gt;": "Use <b>x</b>"},
    "split accents": {"Ba\u0308r": "Bär"},
    "spaces": {"Two  words": "Two words"},
}


def test_correct_text_is_never_changed(cleaned, out):
    pairs = [(text, f"Satz {number}") for number, text in enumerate(CORRECT)]
    assert cleaned(pairs, "--no-drop-junk") == pairs
    assert "normalising" not in (out / "report.json").read_text()


def test_what_is_changed_is_counted(cleaned, out):
    cases = [case for each in MENDED.values() for case in each.items()]
    assert cleaned([(broken, "Satz") for broken, _ in cases], "--no-drop-junk") == [
        (whole, "Satz") for _, whole in cases
    ]
    changes = counts(out, "sentences changed by normalising", config=CONFIG)
    assert changes == {name: len(each) for name, each in MENDED.items()}


JUNK = {
    "no letters": [("2024", "2024"), ("* * *", "Ende"), ("<br/>-", "<br/>-")],
    "only a URL or an address": [("https://a.example/en", "https://a.example/de"), ("a@b.example", "Post")],
    "a long copy": [
        ("All Rights Reserved By The Owner Of This Page.", "All rights reserved by the owner of this page"),
        ("Learn how to get the best seats for free.", "Lerne how to get the best seats for free."),
    ],
    "absurd lengths": [
        ("No.", "Das ist leider heute und auch morgen nicht möglich."),
        ("Go on " * 2000, "Los da " * 2000),
        (
            "The boat is at the quay.",
            "Das Boot liegt am Kai. Fahrkarten gibt es an Bord, und Kinder fahren umsonst mit.",
        ),
    ],
    "numbers that contradict each other": [
        ("It costs 20 euros.", "Es kostet 200 Euro."),
        ("Page 2 of 7", "Seite 6 von 7"),
        ("It has 30 seats.", "لديها ٤٥ مقعدا."),
    ],
}
NO_JUNK = [
    ("Hotel Adler", "Hotel Adler"),
    ("See www.a.example for more.", "Mehr unter www.a.example."),
    ("www.a.example is our site", "www.a.example是我们的网站"),
    ("Thank you very much for your kind and helpful answer.", "非常感谢您的热心回答。"),
    (
        "We would like to thank you very much indeed for your kind and helpful answer to our letter.",
        "תודה רבה על התשובה האדיבה.",
    ),
    ("It costs 1,250.50 euros.", "Es kostet 1 250,5 Euro."),
    ("We open at 9:00 pm.", "Wir öffnen um 21 Uhr."),
    ("Two boats left on 5 March 2024.", "2艘船于2024年3月5日出发。"),
    ("1.5 million people", "150万人"),
    ("It has 30 seats.", "لديها ٣٠ مقعدا."),
    ("Founded in 2020", "ก่อตั้งปี 2563"),
]


def test_junk_is_dropped_under_its_reason_and_nothing_else(cleaned, out):
    assert cleaned([*(pair for each in JUNK.values() for pair in each), *NO_JUNK]) == NO_JUNK
    lost = {reason: len(each) for reason, each in JUNK.items()}
    assert counts(out, "rows", "sentences", config=CONFIG) == lost | {"kept": len(NO_JUNK)}


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("<ph>&lt;br /&gt;</ph>", "Go home"),
        (' <ph type="lb"/> ', "Go home"),
        ('<ut>{\\line }</ut><it pos="begin">&amp;nbsp;</it>', "Go home"),
        ("<ph>\t</ph>", "Go home"),
        ('<ept i="1">&lt;/li&gt;</ept>', "Go home"),
        ('<bpt i="1" type="bold">&lt;b&gt;</bpt>', "Gohome"),
        ('<ph type="image">&lt;picture&gt;</ph>', "Gohome"),
    ],
)
def test_a_tmx_code_that_stands_for_a_break_leaves_a_space(cli, out, tmp_path, code, text):
    unit = f'<tu><tuv xml:lang="en"><seg>Go{code}home</seg></tuv><tuv xml:lang="de"><seg>Geh heim</seg></tuv></tu>'
    (tmp_path / "a.tmx").write_text(HEAD + unit + TAIL)
    cli("clean", tmp_path / "a.tmx", "--pair", "en-de", "--out", out, "--recipe", "light")
    assert rows(out, CONFIG)[0]["l1_sentence"] == text
