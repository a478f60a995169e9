import json

import pytest
from xopen import xopen

from support.corpus import Corpus, rows, write_gzip

AWKWARD = [('a\tb "c"', "d\re"), ("f\u2028g\x85h", "i\nj\u2029k"), ("<d>", "NA")]


def lines(path):
    """As the most eager reader would split them."""
    with xopen(path, "rb") as file:
        return file.read().decode().splitlines()


@pytest.fixture
def awkward(build, raw, out):
    path = Corpus().add_pair("p", [AWKWARD]).write(raw) / "eng-deu.tmx.gz"
    with xopen(path, "rb") as file:
        write_gzip(path, file.read().replace(b"\r", b"&#13;"))
    assert [(row["eng"], row["deu"]) for row in build()] == AWKWARD
    return out


def test_no_text_can_break_a_line_or_a_field(cli, awkward, tmp_path):
    for name in ("dual-encoder", "moses", "g-transformer", "chat", "per-line"):
        cli("export", awkward, "--format", name, "--to", tmp_path / f"{name}.gz")
    assert lines(tmp_path / "dual-encoder.gz")[0].split("\t") == ['a b "c"', "Menu <docline>", "d e"]
    assert lines(tmp_path / "moses.eng.gz") == ['a b "c"', "f g h", "<d>"]
    assert lines(tmp_path / "moses.deu_context.gz")[:2] == ["Menü <docline>", "Menü <docline> d e"]
    assert lines(tmp_path / "g-transformer.eng.gz")[2:] == ["<d>", "f g h", "<d>", "‹d›"]
    assert [json.loads(line)["messages"][1]["content"] for line in lines(tmp_path / "chat.gz")] == [
        de for _, de in AWKWARD
    ]
    assert [line.split("\t")[:3] for line in lines(tmp_path / "per-line.gz")[:2]] == [
        ["1", "", 'a b "c"'],
        ["2", "", "f g h"],
    ]


@pytest.mark.parametrize("suffix", ["", ".gz", ".zst", ".xz"])
def test_documents_become_d_documents_and_sentences_with_contexts(cli, built, tmp_path, suffix):
    documents, words = rows(built / "out", "eng-deu.documents"), ("export", built / "out", "eng-deu.documents")
    cli(*words, "--format", "g-transformer", "--to", tmp_path / f"docs{suffix}")
    assert lines(tmp_path / f"docs.deu{suffix}") == [line for row in documents for line in ["<d>", *row["deu"]]]
    assert (tmp_path / f"docs.deu{suffix}").read_bytes().startswith(b"<d>") == (not suffix)
    cli(*words, "--format", "per-line", "--side", "target", "--window", 2, "--to", tmp_path / "lines")
    first, second = (line.split("\t") for line in lines(tmp_path / "lines")[:2])
    assert first == ["1", documents[0]["deu_url"], documents[0]["deu"][0], ""]
    assert len(second[3].split()) == 2


def test_an_export_is_shaped_and_keeps_test_sentences_out(cli, built, tmp_path):
    everything = rows(built / "out")
    (tmp_path / "test.txt").write_text(everything[0]["deu"])
    words = ("export", built / "out", "eng-deu.both_contexts", "--format", "dual-encoder", "--to", tmp_path / "t")
    cli(*words, "--exclude-tests", tmp_path / "test.txt", "--window", 3, "--draw")
    exported = [line.split("\t") for line in lines(tmp_path / "t")]
    assert [line[0] for line in exported] == [
        r["eng"] for r in everything if everything[0]["deu"] not in r["deu"] + r["deu_context"]
    ]
    assert max(len(line[1].split()) for line in exported) == 3


def test_a_trainer_gets_one_context_a_row_unless_it_asks_for_more(cli, build, raw, out, tmp_path):
    pages = {name: f"Page {name} begins.\nThe end." for name in "abc"}
    Corpus([("The end.", "Das Ende.", list(pages), [])], pages).write(raw)
    build(config="eng-deu.src_contexts")

    def contexts(form, *options):
        cli("export", out, "--format", form, "--to", tmp_path / "t", *options)
        return (tmp_path / ("t.eng_context" if form == "moses" else "t")).read_text().count("begins")

    assert [contexts(form) for form in ("dual-encoder", "moses", "chat", "per-line")] == [1, 1, 1, 3]
    assert [contexts("dual-encoder", *options) for options in (["--max-contexts", 1000], ["--single-context"])] == [
        3,
        0,
    ]
    words = ("export", out, "--format", "chat", "--to", tmp_path / "t", "--max-contexts", 2)
    assert "room for one context" in cli(*words, status=2)


def test_prompt_and_completion_are_the_chats_two_messages(cli, awkward, tmp_path):
    for name in ("chat", "prompt-completion"):
        cli("export", awkward, "--format", name, "--to", tmp_path / name)
    chats = [json.loads(line)["messages"] for line in lines(tmp_path / "chat")]
    assert list(map(json.loads, lines(tmp_path / "prompt-completion"))) == [
        {"prompt": [request], "completion": [answer]} for request, answer in chats
    ]


def test_a_format_says_what_it_cannot_carry(cli, built, tmp_path):
    def said(view, form, *options):
        printed = cli("export", built / "out", f"eng-deu.{view}", "--format", form, "--to", tmp_path / "t", *options)
        return printed.partition("has no place for ")[2].partition("\n")[0]

    assert said("both_contexts", "moses") == ""
    assert said("both_contexts", "dual-encoder") == "deu_context."
    assert said("both_contexts", "g-transformer") == "eng_context, deu_context."
    assert "gap" in said("documents", "g-transformer")
    assert "gap" not in said("documents", "g-transformer", "--runs", 9) + said("documents", "chat")


def test_an_export_that_cannot_be_made_leaves_no_file(cli, built, tmp_path):
    to = ("--format", "chat", "--to", tmp_path / "t")
    assert "name one of the configs" in cli("export", built / "out", *to, status=2)
    assert "has no deu contexts" in cli(
        "export", built / "out", "eng-deu.src_contexts", *to, "--side", "target", status=2
    )
    assert not list(tmp_path.iterdir())
