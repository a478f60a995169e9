"""Tables as people have them, and other files as their makers write them."""

import csv
import io
import json
import random

import pytest

from support.corpus import Corpus, counts, rows, sentence_pair

CONFIG = "eng-deu.sentences"
PAIRS = [sentence_pair(random.Random(number), number) for number in range(30)]
QUOTING = [('"Stop," he said; "now".', "„Halt“, sagte er; „jetzt“."), ('"Good night."', '"Gute Nacht."')]


@pytest.fixture
def cleaned(cli, out, tmp_path):
    def run(name, text, *options, status=0):
        (tmp_path / name).write_text(text, newline="")
        words = ("--pair", "en-de", "--out", out, "--recipe", "light", "--overwrite", *options)
        printed = cli("clean", tmp_path / name, *words, status=status)
        return printed if status else [(row["l1_sentence"], row["l2_sentence"]) for row in rows(out, CONFIG)]

    return run


def written(records, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(records)
    return text.getvalue()


def plain(records):
    return "".join("\t".join(record) + "\n" for record in records)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_a_csv_writer_wrote_comes_back(cleaned, name, delimiter, quoting):
    pairs = [*PAIRS, *QUOTING, ("One line,\nand another.", "Eine Zeile,\nund noch eine.")]
    text = written([("English", "German"), *pairs], delimiter=delimiter, quoting=quoting)
    assert cleaned(name, text) == [tuple(side.replace("\n", " ") for side in pair) for pair in pairs]


@pytest.mark.parametrize("side", [0, 1])
def test_a_line_break_in_a_cell_is_all_that_a_spreadsheet_may_have_quoted(cleaned, side):
    broken = [text.replace(" ", "\n", number == side) for number, text in enumerate(PAIRS[0])]
    assert cleaned("a.tsv", written([broken, *PAIRS[1:]], delimiter="\t")) == PAIRS


def test_quotes_in_plain_tsv_are_text(cleaned):
    pairs = [('"It begins here.', "„Hier beginnt es."), *PAIRS, ('And it ends."', "Und es endet.“"), *QUOTING]
    assert cleaned("a.tsv", plain(pairs)) == pairs


def test_excels_hint_and_a_column_of_row_numbers(cleaned):
    records = [("no", "de", "en"), *((str(number), *pair[::-1]) for number, pair in enumerate(PAIRS))]
    assert cleaned("a.csv", "sep=;\n" + written(records, delimiter=";")) == PAIRS


def test_a_quote_that_is_never_closed_costs_one_line(cleaned, out):
    assert cleaned("a.csv", written(PAIRS[:5]) + '"Open,Offen\n' + written(PAIRS[5:])) == PAIRS
    assert counts(out, "source", "a.csv", config=CONFIG)["a quote is not closed"] == 1


@pytest.mark.parametrize(("header", "options"), [([], []), ([("en", "de")], []), ([], ["--columns", "1,2"])])
def test_a_row_with_too_many_fields_is_damage(cleaned, out, header, options):
    assert cleaned("a.tsv", plain([*header, *PAIRS, ("Open:", "9-17", "Offen: 9-17")]), *options) == PAIRS
    assert counts(out, "source", "a.tsv", config=CONFIG)["too many columns"] == 1


def test_a_table_may_be_named_for_its_pair(cleaned):
    text = plain([("u", "v", *pair, "0.9") for pair in PAIRS])
    assert cleaned("judged.en-de", text, "--columns", "3,4") == PAIRS


def test_swapped_sides_go_by_the_name_or_are_refused(cleaned):
    swapped = plain(pair[::-1] for pair in PAIRS)
    assert cleaned("a.de-en.tsv", swapped) == cleaned("a.de-en.tsv", plain(PAIRS)) == PAIRS
    assert cleaned("a.de-en.tsv", "Ja.\tYes.\n") == [("Yes.", "Ja.")]
    for text in (swapped, "source\ttarget\n" + swapped):
        assert "look swapped" in cleaned("a.tsv", text, status=1)
    assert cleaned("a.tsv", swapped, "--columns", "2,1") == PAIRS


def test_a_side_that_is_null_or_left_out_is_empty(cleaned, out):
    records = [{"en": "Only this.", "de": None}, {"en": "Only that."}] * 20 + [{"en": en, "de": de} for en, de in PAIRS]
    assert cleaned("a.jsonl", "\n".join(map(json.dumps, records))) == cleaned("a", json.dumps(records)) == PAIRS
    assert counts(out, "rows", "sentences", config=CONFIG)["a segment is empty"] == 40
    assert "cut off" in cleaned("a.json", json.dumps(records)[:-9], status=1)


def test_lines_of_prose_are_no_table(cleaned):
    assert "no commas or semicolons between columns" in cleaned("a", "Yes, we do.\nNo, sir.\nWell, fine.\n", status=1)


@pytest.fixture
def converted(cli, out, tmp_path):
    def run(files, *options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        cli(
            "testset",
            *(tmp_path / name for name in files if "/" not in name),
            "--pair",
            "en-de",
            "--out",
            out,
            *options,
        )
        return [(row["eng"], row["deu"], row["deu_context"]) for row in rows(out)]

    return run


def segments(texts):
    return "".join(f'<seg id="{number}"> {text} </seg>\n' for number, text in enumerate(texts, 1))


TALK = [(*PAIRS[0], ""), (*PAIRS[1], PAIRS[0][1])]
ENGLISH, GERMAN = (segments(pair[side] for pair in PAIRS[:2]) for side in (0, 1))


def test_iwslt_names_its_languages_in_words(converted):
    form = '<?xml version="1.0"?>\n<mteval>\n<{0} srclang="english"{1}>\n'
    form += '<doc docid="1"><title>T</title>\n{2}</doc></{0}></mteval>'
    files = {"a.xml": form.format("srcset", "", ENGLISH), "b.xml": form.format("refset", ' trglang="german"', GERMAN)}
    assert converted(files) == TALK


def test_an_empty_reference_gives_way_to_the_next(converted):
    references = "".join(f'<ref lang="de"><p>{each}</p></ref>' for each in (segments(["", ""]), GERMAN))
    assert (
        converted({"a.xml": f'<dataset><doc id="1"><src lang="en"><p>{ENGLISH}</p></src>{references}</doc></dataset>'})
        == TALK
    )


def test_a_test_set_may_have_semicolons(converted):
    assert converted({"a.tsv": written([("d", *pair) for pair in PAIRS[:2]], delimiter=";")}) == TALK


def test_contrapro_has_a_folder_for_each_year(converted, tmp_path):
    example = {"document id": "1999_7_8.de", "segment id": 2, "errors": [{"contrastive": "Er."}]}
    files = {
        f"documents/1999/1999_7_8.{tag}": f"{PAIRS[0][side]}\n{PAIRS[1][side]}\n"
        for side, tag in enumerate(("en", "de"))
    }
    files["a.json"] = json.dumps([example | {"src segment": PAIRS[1][0], "ref segment": PAIRS[1][1]}])
    assert converted(files, "--documents", tmp_path / "documents") == TALK[1:]


@pytest.mark.parametrize(
    ("page", "context"),
    [
        ("Home\t2:9\nNews\t4:9\nThe end.\t7:9\n", "Home <docline> News <docline>"),
        ("Results\nThe end.\nOur team\t1:3\n", "Results <docline>"),
        ("Their team\t0:2\nThe end.\t1:3", "Their team 0:2 <docline>"),
    ],
)
def test_warc2texts_paragraph_numbers_are_no_text(build, raw, page, context):
    Corpus([("The end.", "Das Ende.", ["e"], [])], {"e": page}).write(raw)
    assert build(config="eng-deu.src_contexts")[0]["eng_context"] == context


def test_excels_hint_decides_where_the_text_would_not(cleaned):
    assert cleaned("a.csv", "sep=,\nYes;sir,Ja\n") == [("Yes;sir", "Ja")]
