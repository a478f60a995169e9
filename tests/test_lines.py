"""Dropping the lines of a context that are boilerplate, or in another language."""

import json
import random
import subprocess
import sys

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.rows.shaping.boilerplate.features import features_of
from paracrawl_builder.rows.shaping.boilerplate.model import HIGHEST_ADDED, WEIGHT_UNITS, Model, shipped_model
from paracrawl_builder.rows.shaping.boilerplate.stage import main_text
from support.corpus import Corpus, counts
from support.running import ROOT, command, needs

MENU = ["Island Ferries | Timetable", "Home", "Tickets", "Our boats", "Contact", "Log in", "EN", "DE"]
STORY = [
    "The first boat leaves the harbour at nine, and the crossing takes about an hour when the sea is calm.",
    "Tickets are sold on board. Children under six travel free, but they need a ticket of their own all the same.",
    "Bicycles and dogs",
    "There is room for twenty bicycles on the lower deck. Dogs must stay on a lead, and may not enter the café.",
]
GERMAN = "Das erste Boot verlässt den Hafen um neun Uhr, und die Überfahrt dauert etwa eine Stunde."


def context(lines, own=""):
    return " <docline> ".join([*lines, own]).strip()


@pytest.fixture
def shaped(build, raw):
    """The contexts that pages give their last sentence."""

    def run(pages, *options):
        units = [(f"It ends on page {n}.", "Ende.", [str(n)], []) for n in range(len(pages))]
        Corpus(units, {str(n): f"{page}It ends on page {n}.\n{GERMAN}" for n, page in enumerate(pages)}).write(raw)
        return build("--overwrite", *options, config="eng-deu.src_contexts")

    return run


def test_a_menu_goes_and_prose_stays_with_its_headings(shaped, out):
    pages = ["\n".join([*MENU, *STORY, "And so, "]), "Home\nShop\nCart (0)\nLog in\nEN\nDE\nFR\nIT\nES\n" * 3]
    assert [row["eng_context"] for row in shaped(pages, "--drop-boilerplate")] == [context(STORY, "And so,")]
    assert counts(out, "rows", "src_contexts", config="eng-deu.src_contexts")["only boilerplate before it"] == 1


def test_foreign_lines_go_and_names_stay(shaped, out):
    foreign = [GERMAN, "Первый паром отходит в девять часов.", "Το πρώτο πλοίο φεύγει στις εννέα."]
    own = ["Zum Goldenen Anker", STORY[0], f"Die Deutsche Bahn says: {STORY[1]}"]
    mixed = [line for both in zip(foreign, own, strict=True) for line in both]
    (row,) = shaped(["\n".join([*mixed, ""]), f"{GERMAN}\n"], "--drop-foreign-lines", "--following", 50)
    assert (row["eng_context"], row["eng_following"]) == (context(own), "<docline>")
    assert counts(out, "rows", "src_contexts", config="eng-deu.src_contexts")["only foreign lines before it"] == 1


def test_a_language_that_the_identifier_lacks_is_refused(cli, tmp_path, out):
    (tmp_path / "t.tsv").write_text("d\tOne.\twa'.\nd\tTwo.\tcha'.\n")
    cli("testset", tmp_path / "t.tsv", "--pair", "eng-tlh", "--out", out)
    assert "does not know tlh" in cli("show", out, "--drop-foreign-lines", status=2)


@pytest.mark.exhaustive
def test_the_unpacked_identifier_may_be_damaged_or_have_no_place(built, tmp_path, monkeypatch):
    words = ("show", built / "out", "--drop-foreign-lines")
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    first, files = command(*words), list(tmp_path.glob("cache/*/models/*"))
    assert len(files) == 5
    for number, file in enumerate(files):
        file.write_bytes(file.read_bytes()[: 100 * number])
    assert command(*words) == first
    monkeypatch.setenv("HF_DATASETS_CACHE", str(files[0] / "below a file"))
    assert command(*words) == first


LINES = st.lists(st.sampled_from([*MENU[:3], *STORY[2:], "", "é", "船は九時に出発します。", "“”", "<doc"]), max_size=40)


@given(st.lists(LINES, min_size=1, max_size=12))
def test_a_context_is_judged_alike_in_any_batch(pages):
    def odds(some):
        lines = ContextLines.of(pa.array(map(context, some)))
        return shipped_model().log_odds(features_of(lines, pa.array(["The end."] * len(some))), lines).tolist()

    assert odds(pages) == [each for page in pages for each in odds([page])]


def test_no_text_can_make_the_models_sums_inexact():
    model, exact_up_to = shipped_model(), 2**24 / WEIGHT_UNITS
    highest_feature, highest_state = 4 * 32, HIGHEST_ADDED * (len(model.layers) + 1)
    assert abs(model.first).sum(axis=1).max() * highest_feature < exact_up_to
    for weights in (*model.layers, model.last):
        assert (abs(weights[:, :-1]).sum(axis=1) * highest_state + abs(weights[:, -1])).max() < exact_up_to


@given(st.lists(LINES.map(lambda lines: list(filter(None, lines))), min_size=1, max_size=5), st.randoms())
def test_lines_are_dropped_as_the_plain_way_would(pages, chance):
    keep = [[chance.random() < 0.5 for _ in page] + [True] for page in pages]
    lines = ContextLines.of(pa.array(["unused", *(context(page, "own") for page in pages)])[1:])
    kept = lines.kept(pa.array([each for own in keep for each in own]).to_numpy(zero_copy_only=False))
    assert kept.to_pylist() == [
        context([line for line, stays in zip(page, own, strict=False) if stays], "own")
        for page, own in zip(pages, keep, strict=True)
    ]


@pytest.mark.exhaustive
@needs("torch")
def test_the_script_fits_a_model_on_the_benchmarks_folder(tmp_path):
    """Here the menus are the main text, so the shipped weights cannot pass."""
    chance = random.Random(0)
    for folder in ("html", "ground-truth"):
        (tmp_path / folder).mkdir()
    for number in range(20):
        lines = chance.sample([*MENU, *STORY[:2]], 10)
        (tmp_path / f"html/{number}.html").write_text("".join(f"<p>{line}</p>" for line in lines))
        truth = {"ground_truth": {"main_content": "\n".join(MENU)}}
        (tmp_path / f"ground-truth/{number}.json").write_text(json.dumps(truth))
    words = [ROOT / "scripts/fit_boilerplate.py", tmp_path, "--steps", "50", "--to", tmp_path / "w"]
    subprocess.run([sys.executable, *words], check=True)
    lines = ContextLines.of(pa.array([context([MENU[1], STORY[0], MENU[3]])]))
    model = Model.of(json.loads((tmp_path / "w").read_text()))
    assert main_text(lines, pa.array([STORY[1]]), model).tolist()[:3] == [True, False, True]
