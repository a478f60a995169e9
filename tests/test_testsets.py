import html
import json
import random
import re
import subprocess
import sys

import datasets
import pytest

from support.corpus import counts, rows, site
from support.running import ROOT, needs

DOCUMENTS = {
    "one": [
        ("Tom & Jerry left.", "Tom & Jerry gingen."),
        ("x < 5, they said.", "x < 5, sagten sie."),
        ("Good.", "Gut."),
    ],
    "two": [("A lamp.", "Eine Lampe."), ("It is new.", "Sie ist neu.")],
}
EXPECTED = [
    {
        "eng": en,
        "eng_context": " ".join(p[0] for p in pairs[:n]),
        "deu_context": " ".join(p[1] for p in pairs[:n]),
        "deu": de,
    }
    for pairs in DOCUMENTS.values()
    for n, (en, de) in enumerate(pairs)
]


def sgml(side, documents=DOCUMENTS, escape=str):
    kind = ("srcset", "refset")[side]
    body = "".join(
        f'<doc docid="{name}" genre=news>\n<p>\n'
        + "".join(f'<seg id="{n}">{escape(p[side])}</seg>\n' for n, p in enumerate(pairs, 1))
        + "</p>\n</DOC>\n"
        for name, pairs in documents.items()
    )
    return f'<{kind} setid="t" srclang="any" trglang="de">\n{body}</{kind}>\n'


def xml():
    def side(tag, language, texts):
        return (
            f'<{tag} lang="{language}"><p>'
            + "".join(f'<seg id="{n}">{html.escape(t)}</seg>' for n, t in enumerate(texts))
            + f"</p></{tag}>"
        )

    documents = (
        f'<doc id="{name}">{side("src", "de", [p[1] for p in pairs])}{side("ref", "en", [p[0] for p in pairs])}</doc>'
        for name, pairs in DOCUMENTS.items()
    )
    return f'<?xml version="1.0"?><dataset><collection>{"".join(documents)}</collection></dataset>'


TSV = "".join(f"{name}\t{en}\t{de}\n" for name, pairs in DOCUMENTS.items() for en, de in pairs)
FORMS = {
    "SGML": {"t-ref.de.sgm": sgml(1).encode(), "t-src.en.sgm": sgml(0).replace("\n", "\r\n").encode("utf-8-sig")},
    "<d> documents": {
        f"dev_{tag}.txt": "".join(
            "<d>\n" + "".join(f"{p[n]}\n" for p in pairs) for pairs in DOCUMENTS.values()
        ).encode()
        for n, tag in enumerate(("en", "de"))
    },
    "XML": {"t.xml": xml().encode()},
    "XML in UTF-16": {"t.xml": xml().encode("utf-16")},
    "TSV with a title, in quotes": {"t.tsv": re.sub("[^\t\n]+", r'"\g<0>"', "My set\t\t\n" + TSV).encode()},
    "TSV": {"t.tsv": TSV.encode()},
    "TSV with title and header": {
        "t.txt": ("My set\n\nid\tGerman\ten\n" + re.sub(r"\t(.*)\t(.*)", r"\t\2\t\1", TSV)).encode("utf-16")
    },
}


def written(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_published_columns_within_each_document(cli, tmp_path, out, form):
    cli("testset", *written(tmp_path, FORMS[form]), "--pair", "en-de", "--out", out)
    assert rows(out, split="validation") == EXPECTED
    assert list(rows(out, "eng-deu.trg_contexts")[0]) == ["eng", "deu_context", "deu"]


def test_a_long_set_has_each_context_with_its_own_sentence(cli, tmp_path, out):
    numbers = range(2500)
    (tmp_path / "t.tsv").write_text("".join(f"d{n // 700}\tLine {n}\tZeile {n}\n" for n in numbers))
    cli("testset", tmp_path / "t.tsv", "--pair", "en-de", "--out", out, "--window", 2)
    expected = [(f"Zeile {n - 1}" if n % 700 else "", f"Zeile {n}") for n in numbers]
    assert [(row["deu_context"], row["deu"]) for row in rows(out)] == expected


@pytest.mark.parametrize("seed", range(4))
def test_any_text_survives_sgml_escaped_or_bare(cli, tmp_path, out, seed):
    chance, pieces = random.Random(seed), ["a", "<", ">", "&", "R&D", "<b>", "<p>", '"', "&copy=1", "ü", "<segment>"]
    documents = {
        str(d): [tuple(" ".join(chance.choices(pieces, k=5)) for _ in "12") for _ in range(9)] for d in range(5)
    }
    files = {"a.sgm": sgml(0, documents, html.escape).encode(), "b.sgm": sgml(1, documents).encode()}
    cli("testset", *written(tmp_path, files), "--pair", "en-de", "--out", out)
    assert [(row["eng"], row["deu"]) for row in rows(out)] == [pair for pairs in documents.values() for pair in pairs]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.sgm": sgml(0)}, "come in twos"),
        ({"a.sgm": sgml(0), "b.sgm": sgml(1)[:-40]}, "cut off"),
        ({"a.sgm": sgml(0), "b.sgm": sgml(1).replace("Gut.</seg>", "Gut.")}, "out of place"),
        ({"a.sgm": sgml(0), "b.sgm": sgml(1).replace('<seg id="3">Gut.</seg>', "")}, "Segment 3 of the document one"),
        ({"a.xml": xml()[:-30]}, "cut off"),
        ({"a.tsv": TSV + "one\tmore\n"}, "line 6"),
        ({"a.json": '[{"src segment": "x"}]'}, "example 1"),
    ],
)
def test_a_faulty_test_set_is_refused(cli, tmp_path, out, files, message):
    paths = written(tmp_path, {name: text.encode() for name, text in files.items()})
    assert message in cli("testset", *paths, "--pair", "en-de", "--out", out, status=1)


@pytest.fixture
def contrastive(cli, tmp_path):
    example = {
        "document id": "d/two",
        "segment id": 2,
        "ante distance": 1,
        "src segment": "It is new.",
        "ref segment": "Sie ist neu.",
    }
    (tmp_path / "set.json").write_text(
        json.dumps([example | {"errors": [{"contrastive": f"{p} ist neu."} for p in ("Er", "Es")]}])
    )
    (tmp_path / "d").mkdir()
    written(tmp_path, {"d/two.en": b"A lamp.\nIt is new.\n", "d/two.de": b"Eine Lampe.\nSie ist neu.\n"})
    cli("testset", tmp_path / "set.json", "--pair", "en-de", "--documents", tmp_path, "--out", tmp_path / "contrastive")
    return tmp_path / "contrastive"


def test_a_contrastive_set_keeps_its_variants(contrastive):
    extras = {
        "deu_variants": ["Er ist neu.", "Es ist neu."],
        "document_id": "d/two",
        "segment_id": 2,
        "antecedent_distance": 1,
        "pronoun": None,
    }
    assert rows(contrastive) == [EXPECTED[-1] | extras]


def test_a_test_set_joins_a_build_and_its_sentences_leave_the_training_rows(cli, build, raw, out, tmp_path):
    corpus = site()
    corpus.add_pair(
        "leak", [[("Before it.", "Davor.")], [("x < 5 , they\nsaid, “yes”.", "Ja.")], [("After it.", "Danach.")]]
    )
    corpus.add_pair(
        "short", [[("Good. Very good.", "Sehr gut.")], [("Good.", "Schön.")], [("Then more.", "Dann mehr.")]]
    )
    corpus.write(raw)
    (test,) = written(tmp_path, {"t.tsv": TSV.replace("they said.", 'they said, "yes".').encode()})
    cli("testset", test, "--pair", "en-de", "--out", out)
    build("--exclude-tests", test)
    loaded = datasets.load_dataset(str(out), "eng-deu.both_contexts", cache_dir=str(tmp_path / "cache"))
    assert len(loaded["validation"]) == 5
    assert {unit[1] for unit in corpus.units} - set(loaded["train"]["deu"]) == {
        "Ja.",
        "Danach.",
        "Schön.",
        "Dann mehr.",
    }
    assert counts(out, "rows", "both_contexts")["holds a test sentence"] == 4


@needs("torch", "transformers")
@pytest.mark.exhaustive
def test_the_example_trains_and_scores(built, contrastive):
    words = ["--prebuilt", built / "out", "--contrastive", contrastive, "--steps", "3", "--batch", "2"]
    done = subprocess.run([sys.executable, ROOT / "examples/finetune.py", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [0 < float(loss) < 10 for loss in re.findall(r"loss (\S+)", done.stdout)] == [True] * 3
    assert re.findall(r"(.*):\nAccuracy: [\d.]+% of 1", done.stdout) == ["with context", "without context"]
