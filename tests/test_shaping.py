"""What each kind of shaping and each filter does."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paracrawl_builder.core.text.tokens import as_lists
from paracrawl_builder.rows.rows import Contexts
from paracrawl_builder.rows.shaping.counting import Counting
from paracrawl_builder.rows.shaping.window import Window
from paracrawl_context import load_dataset
from support.corpus import Corpus, counts, rows, site

CONFIG = "eng-deu.both_contexts"


@pytest.fixture
def shaped(build, raw):
    """The context that one page gives its last sentence."""

    def run(page, *options):
        Corpus([("The end.", "Das Ende.", ["e"], [])], {"e": f"{page}The end."}).write(raw)
        return build("--overwrite", *options, config="eng-deu.src_contexts")[0]["eng_context"]

    return run


def test_windows_count_tokens_or_lines(shaped):
    assert shaped("a b\nc d\ne f ", "--window", 4) == "d <docline> e f"
    assert shaped("a b\nc d\ne f ", "--window-lines", 2) == "c d <docline> e f"
    assert shaped("a b\nc d\ne f\n", "--window-lines", 2) == "c d <docline> e f <docline>"


def test_contacts_are_masked_and_other_numbers_are_not(shaped):
    contacts = [
        "+43 512 / 59 850",
        "(030) 123 456-78",
        "0049 30 1234567",
        "555-123-4567",
        "01 23 45 67 89",
        "+7 (495) 123-45-67",
    ]
    others = "On 01.02.2024 or 2024-02-01, 08.00 - 17.00, pay 1 234 567,89 for ISBN 978-3-16-148410-0"
    others += " in 1990-2005 at 0.00012345 or 192.168.100.200"
    page = f"{' or '.join(contacts)}\nTel.: 5 98 50 12, jö.b+x@mail.example.org.\n{others}\n"
    masked = f"{' or '.join(['<phone>'] * 6)} <docline> Tel.: <phone>, <email>. <docline> {others} <docline>"
    assert shaped(page, "--mask-contacts") == masked


def test_the_draw_is_a_suffix_of_one_context_from_a_lines_start(built, tmp_path):
    drawn = load_dataset(CONFIG, prebuilt=built / "out", draw=True, split="train", cache_dir=tmp_path)
    for row, whole in zip(drawn, rows(built / "out"), strict=True):
        heads = [
            each.removesuffix(row["deu_context"])
            for each in whole["deu_context"].split(" ||| ")
            if each.endswith(row["deu_context"])
        ]
        assert any(head == "" or head.endswith("<docline> ") for head in heads)
        assert 1 <= len(row["deu_context"].split()) <= 256


def test_block_lists_saved_on_windows_drop_contexts(build, raw, out, tmp_path):
    pages = {
        "http://www.bad.example/1": "One.",
        "http://a.bad.example:80/": "Two.",
        "http://notbad.example/": "A Nasty word.",
    }
    pages["http://good.example/"] = "A dynasty word."
    units = [("End.", "Ende.", list(pages), ["d"]), ("Last.", "Ende.", list(pages)[:1], ["d"])]
    Corpus(units, {url: f"{text} End. Last." for url, text in pages.items()}, {"d": "Kopf\nEnde."}).write(raw)
    (tmp_path / "domains").write_bytes("# mine\r\nBAD.example \r\n\r\n".encode("utf-16"))
    (tmp_path / "words").write_bytes("nasty word\r\n".encode("utf-8-sig"))
    (row,) = build("--block-domains", tmp_path / "domains", "--block-words", tmp_path / "words")
    assert row["eng_context"] == "A dynasty word."
    assert counts(out, "rows", "both_contexts") == {"kept": 1, "blocked domain": 1}
    assert str(tmp_path) not in (out / "README.md").read_text()
    (tmp_path / "words").write_bytes("gemein\nböse".encode("cp1252"))
    assert "line 2 is not UTF-8" in build("--block-words", tmp_path / "words", status=1)


def test_lines_repeated_across_a_site_go_before_the_window_is_cut(build, raw):
    pages = {f"http://a.example/{n}": f"Story {n}\nWe use cookies.\nShop\nText {n}." for n in range(3)}
    pages["http://b.example/"] = "Story\nWe use cookies.\nText 3."
    Corpus([(f"Text {n}.", "x", [url], []) for n, url in enumerate(pages)], pages).write(raw)
    contexts = [
        row["eng_context"] for row in build("--site-boilerplate", 3, "--window", 4, config="eng-deu.src_contexts")
    ]
    assert contexts == [*(f"Story {n} <docline>" for n in range(3)), "We use cookies. <docline>"]


def test_filters_judge_the_pair_and_keep_its_contexts(build, raw, out):
    corpus = site()
    english = corpus.units[0][0], corpus.units[0][2]
    corpus.units += [corpus.units[1], (*corpus.units[2], 0.4), (english[0], english[0], english[1], english[1])]
    corpus.deu[english[1][0]] = corpus.eng[english[1][0]]
    corpus.write(raw)
    everything = build()
    assert build("--deduplicate", "--min-bicleaner", 0.5, "--language-check", "lenient")[:20] == everything[:20]
    lost = counts(out, "rows", "both_contexts")
    assert (lost["duplicate"], lost["Bicleaner score too low"], lost["wrong language"]) == (1, 1, 1)
    assert len(build("--min-bicleaner", 0.9)) == len(everything) - 1


@given(
    st.lists(st.lists(st.sampled_from(["a", "é|", "||| b", "x" * 70]), max_size=40).map(" ".join), max_size=5),
    st.integers(1, 30),
)
def test_trimming_and_splitting_agree_with_the_plain_way(contexts, count):
    array = pa.array(["unused", *contexts], pa.string())[1:]
    assert Window(count, Counting()).shortened(Contexts("eng", np.arange(len(array)), array, {})).texts.to_pylist() == [
        " ".join(each.split()[-count:]) for each in contexts
    ]
    assert as_lists(array).to_pylist() == [each.split(" ||| ") for each in contexts]
