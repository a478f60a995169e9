"""Tolerant matching: what it finds, what it must not, and which occurrence it takes."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paracrawl_builder.commands.main import main
from paracrawl_builder.core.text import flatten
from paracrawl_builder.store.match import search
from paracrawl_builder.store.match.locate import locate
from support.corpus import Corpus, rows

FOUND = [
    ('He said "it\'s fine".', "He said “it’s fine”."),
    ('Das ist "groß".', "Das ist „groß“."),
    ('Il dit "oui"!', "Il dit «\u00a0oui\u00a0»\u202f!"),
    ("Open it, then (slowly) go.", "Open it , then ( slowly ) go ."),
    ("Tom & Jerry are café guests.", "Tom &amp; Jerry are caf&eacute; guests."),
    ("Fish & chips.", "Fish &amp;amp; chips&#46;"),
    ("Die Tür ist schön.", "Die TÃ¼r ist schÃ¶n."),
    ("It's voilà time.", "Itâ€™s voilÃ\u00a0 time."),
    ("Sunday is quiet.", "\ufeffSun\u00adday is\u200b quiet."),
    ("One two three four.", "One two\nthree   four."),
    ("Un café noir.", "Un cafe\u0301 noir."),
    ("Wait... the office - now.", "Wait… the ofﬁce – now."),
    ("Type over here.", "Type <?> over <b>here</b>."),
    ("The cop is near.", "The с\u043ep is near."),
    ("猫が好きです。", "猫が\n好きです。"),
    ("Copyright 2016 by Example Gmb", "Copyright 2016 by\nExample GmbH"),
]
NOT_FOUND = [
    ("Room 12 is free.", "Room 13 is free."),
    ("Room 12 is free.", "Room 112 is free."),
    ("Room 12 is free.", "Room 1 2 is free."),
    ("Room 12 is free.", "Room 12 is not free."),
    ("Room 12 is free.", "Bedroom 12 is free. BedRoom 12 is free."),
    ("12 is free.", "Room 112 is free. Room 1.12 is free. Room -12 is free."),
    ("It costs 12", "It costs 125 or It costs 12.50 now"),
    ("It is 1,5 long.", "It is 15 long. It is 1, 5 long."),
    ("It is 102 wide.", "It is 10² wide."),
    ("I am now here.", "I am nowhere."),
    ("We can", "We can't and We can’t and We cannot"),
    ("day is quiet.", "Sun\u00adday is quiet. Sun&shy;day is quiet."),
    ("tait bon.", "Il &eacute;tait bon. Il Ã©tait bon. Il était bon."),
    ("x 3 holds.", "x < 5 and y > 3 holds."),
    ("See the cat", "See the cats"),
    ("Please wait for us in room 1", "Please wait for us in room 12"),
    ("docline", "a\nb"),
]


@pytest.fixture(scope="module")
def contexts(tmp_path_factory):
    folder, cases = tmp_path_factory.mktemp("matching"), FOUND + NOT_FOUND
    units = [(sentence, str(n), [f"e/{n}"], []) for n, (sentence, _) in enumerate(cases)]
    Corpus(units, {f"e/{n}": f"Title\n“Own”  text &amp;.\n{page}" for n, (_, page) in enumerate(cases)}).write(
        folder / "raw"
    )
    main(["build", "eng-deu.src_contexts", "--raw", str(folder / "raw"), "--out", str(folder / "out")])
    return {cases[int(row["deu"])]: row["eng_context"] for row in rows(folder / "out", "eng-deu.src_contexts")}


@pytest.mark.parametrize("case", FOUND, ids=lambda case: case[0])
def test_a_cleaned_segment_is_found_and_its_context_is_the_pages_own_text(contexts, case):
    assert contexts[case].rstrip(" \ufeff") == "Title <docline> “Own” text &amp;. <docline>"


@pytest.mark.parametrize("case", NOT_FOUND, ids=lambda case: case[1])
def test_other_words_other_numbers_and_parts_of_words_are_not_found(contexts, case):
    assert case not in contexts


@pytest.mark.parametrize(
    ("page", "before"),
    [
        ("Red boats\nHome\nRed boats\nThey float.", "Red boats <docline> Home <docline>"),
        ("Top\nWe like Red boats a lot.\nRed boats\nEnd", "Top <docline> We like Red boats a lot. <docline>"),
        (
            "Top\nRed boats\nContact\nLogin\nRed boats\nThey float.",
            "Top <docline> Red boats <docline> Contact <docline> Login <docline>",
        ),
        ("Top\nOur Red boats sail\nRed\u00ad boats", "Top <docline> Our Red boats sail <docline>"),
    ],
    ids=["title", "part of a sentence", "menu", "whole but not verbatim"],
)
def test_the_whole_sentence_that_fits_its_neighbours_is_taken(build, raw, page, before):
    Corpus([("Red boats", "1", ["e"], []), ("They float.", "2", ["e"], [])], {"e": page}).write(raw)
    assert build(config="eng-deu.src_contexts")[0]["eng_context"] == before


def test_one_sentence_with_two_translations_goes_where_each_translation_stands(build, raw):
    paragraphs = [
        [("A lamp.", "Eine Lampe.")],
        [("It is new.", "Sie ist neu.")],
        [("A desk.", "Ein Tisch.")],
        [("It is new.", "Er ist neu.")],
    ]
    Corpus().add_pair("p", paragraphs).write(raw)
    ends = {row["deu"]: row["eng_context"].split(" <docline>")[-2].strip() for row in build()}
    assert (ends["Sie ist neu."], ends["Er ist neu."]) == ("A lamp.", "A desk.")


PIECES = [
    "a",
    "é",
    "猫",
    "😀",
    " ",
    "\n",
    "\t",
    "\r",
    "\xa0",
    "\u2003",
    "\u3000",
    "\x85",
    "\x1c",
    "\x00",
    "—",
    "£",
    "\u1680",
    "あ",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=1, max_size=4), st.booleans())
def test_flattening_agrees_with_the_plain_way(pages, in_pieces):
    def plain(page):
        lines = [" ".join(line.split()) for line in page.split("\n")]
        return "\n".join(line for n, line in enumerate(lines) if line or n in (0, len(lines) - 1))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flatten, "PIECE", 3 if in_pieces else 1 << 20)
        flat = flatten.flatten([page.encode() for page in pages])
    assert [page.decode() for page in flat] == [plain(page) for page in pages]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("method", ["exact", "tolerant"])
def test_every_way_of_searching_finds_the_same_and_only_the_same_words(monkeypatch, seed, method):
    chance = random.Random(seed)
    words = ["ab", "abc", "bü", "12", "112", "да"]
    pages = [
        "".join(chance.choice(words) + chance.choice([" ", " ", "\n", " , ", ". "]) for _ in range(400)).strip()
        for _ in range(3)
    ]
    sentences = [chance.choice([" ", ", "]).join(chance.choices(words, k=3)) for _ in range(120)]
    page_of = np.repeat([0, 1, 2], 40)

    def found():
        wanted = search.Wanted([page.encode() for page in pages], page_of, [each.encode() for each in sentences])
        located = locate(wanted, method)
        return {n: (start, end) for n, start, end, _, rank in zip(*located, strict=True) if rank == 0}

    def tokens(text):
        return text.replace(",", " , ").replace(".", " . ").split()

    places = found()
    for number, sentence in enumerate(sentences):
        page = pages[page_of[number]]
        if method == "exact":
            assert places.get(number, [-1])[0] == page.encode().find(sentence.encode())
        elif number in places:
            assert tokens(page.encode()[slice(*places[number])].decode()) == tokens(sentence)
        elif not any(word.isdigit() for word in tokens(sentence)):
            assert f" {' '.join(tokens(sentence))} " not in f" {' '.join(tokens(page))} "
    monkeypatch.setattr(search, "WINDOW", 300)
    assert found() == places
    monkeypatch.setattr(search, "AUTOMATON_FROM", 0)
    assert found() == places
