import gzip
import io
import json
import os
import random
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from paracrawl_builder.rows.filters import similarity
from paracrawl_context import load_dataset
from support.corpus import counts, entry, rows, sentence_pair, tmx_text
from support.running import command, needs

pytestmark = pytest.mark.exhaustive
CONFIG, CHEAP = "eng-deu.sentences", ("--min-similarity", 0)
MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PAIRS = [sentence_pair(random.Random(n), n) for n in range(20)]
ENGLISH, GERMAN = ("".join(f"{pair[side]}\n" for pair in PAIRS) for side in (0, 1))


def tsv(pairs=PAIRS, line="{}\t{}\n"):
    return "".join(line.format(*pair) for pair in pairs)


def parquet(records):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), buffer)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


ALIA = [{"l1_sentence": de, "l2_sentence": en, "l1": "de", "l2": "en"} for en, de in PAIRS]
FORMS = {
    "TSV": {"a.tsv": tsv()},
    "TSV from a spreadsheet": {
        "a.txt": ("My corpus\t\r\n\t\r\nGerman\tEnglish\r\n" + tsv(line="{1}\t{0}\t\r\n") + "\r\n").encode("utf-16")
    },
    "TSV from a Mac, all in quotes": {"a.tsv": tsv(line='"{}"\t"{}"\r')},
    "TSV with chosen columns": {"a.tsv.gz#3,2": gzip.compress(tsv(line='"url\t{1}\t{0}\t0.5\n').encode())},
    "TSV with named columns": {"a.tsv#left,right": "id\tright\tleft\n" + tsv(line="7\t{1}\t{0}\n")},
    "Moses": {"c.de-DE.gz": gzip.compress(GERMAN.encode()), "c.en": ENGLISH.encode("utf-8-sig") + b"\n"},
    "<d> documents": {"dev_en.txt": f"<d>\n{ENGLISH}", "dev_de.txt": f"<d>\n{GERMAN}"},
    "OPUS zip": {"a.zip": zipped({"README": "x", "C.de-en.de": GERMAN, "C.de-en.en": ENGLISH, "C.de-en.xml": "<x/>"})},
    "TMX": {"a.tmx": tmx_text([(de, en, [], []) for en, de in PAIRS], tags=("de", "EN-gb"))},
    "Parquet of ALIA": {"a.parquet": parquet([*ALIA, ALIA[0] | {"l1": "es"}])},
    "Parquet of translations": {
        "a.parquet": parquet([{"id": 1, "translation": {"de": de, "en": en}} for en, de in PAIRS])
    },
    "JSON Lines": {"a.jsonl": json_lines({"translation": {"deu": de, "eng": en}} for en, de in PAIRS)},
    "JSON Lines of ALIA": {"a.jsonl": json_lines(ALIA)},
}


@pytest.fixture
def clean(cli, tmp_path, out):
    def run(files, *options, pair="eng-deu", status=0):
        for name, data in files.items():
            path, data = tmp_path / name.partition("#")[0], data.encode() if isinstance(data, str) else data
            if not path.exists() or path.read_bytes() != data:
                path.write_bytes(data)
        printed = cli(
            "clean", *(tmp_path / name for name in files), "--pair", pair, "--out", out, *options, status=status
        )
        return (
            printed if status else [(row["l1_sentence"], row["l2_sentence"]) for row in rows(out, f"{pair}.sentences")]
        )

    return run


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pairs(clean, form):
    assert clean(FORMS[form], *CHEAP, "--language-check", "off") == PAIRS


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.tsv": tsv(line="u\t{}\t{}\n")}, "has 3 columns"),
        ({"a.txt": ENGLISH}, "has no tabs"),
        ({"a.tsv": tsv().encode("cp1252")}, "not UTF-8"),
        ({"c.en": ENGLISH}, "half of a Moses pair"),
        ({"c.en": ENGLISH + "More.\n", "c.de": GERMAN}, "not parallel"),
        ({"a.zip": zipped({"c.en": ENGLISH})}, "no Moses files"),
        ({"a.zip": zipped({"c.en": ENGLISH})[:-30]}, "cut-off zip"),
        ({"a.parquet": parquet(ALIA)[:-30]}, "cut-off Parquet"),
        ({"a.jsonl": '{"x": "1", "y": "2"}'}, "has the columns x, y"),
        ({"a.tmx": tmx_text([("a", "b", [], [])], tags=("en", "fr"))}, "Its languages: eng, fra"),
    ],
)
def test_an_input_that_cannot_be_read_for_sure_is_refused(clean, files, message):
    assert message in clean(files, *CHEAP, status=1)


def test_drops_are_counted_by_source_and_reason_and_can_be_kept(clean, out, tmp_path):
    second = [PAIRS[3], (" ", "Leer."), (PAIRS[0][0], "Nous avons toujours aimé les promenades au bord de la mer.")]
    files = {"a.tsv": tsv(), "b.tsv": tsv(second).encode() + b"bad \xff\tx\nalone\none\ttoo\tmany\n"}
    assert clean(files, *CHEAP, "--keep-rejected") == PAIRS
    assert counts(out, "source", "a.tsv", config=CONFIG) == {"kept": 20}
    reasons = ["duplicate", "a segment is empty", "wrong language"]
    assert counts(out, "source", "b.tsv", config=CONFIG) == dict.fromkeys(
        [*reasons, "not UTF-8", "too few columns", "too many columns"], 1
    )
    assert "b.tsv, line 4: not UTF-8" in entry(out, CONFIG)["counts"]["damage"]
    rejected = pq.read_table(out / "rejected/eng-deu").to_pylist()
    assert [(row["reason"], row["other_language_lead"] is None) for row in rejected] == list(
        zip(reasons, [True, True, False], strict=True)
    )
    loaded = load_dataset(CONFIG, prebuilt=out, split="train", cache_dir=tmp_path / "cache")
    assert loaded[0] == {"l1_sentence": PAIRS[0][0], "l2_sentence": PAIRS[0][1], "l1": "en", "l2": "de"}


def test_quotes_are_text_unless_a_spreadsheet_has_doubled_them(clean):
    lines = '"Go."\t"Geh", sagte er.\n"He said ""no""."\t"Nein\n'
    assert clean({"a.tsv": lines}, *CHEAP, "--language-check", "off") == [
        ('"Go."', '"Geh", sagte er.'),
        ('He said "no".', '"Nein'),
    ]


def test_the_default_normalisation_mends_and_never_damages(clean):
    intact = [
        "x < 5 and y > 3",
        "Use .NET",
        "The word автомобиль means car",
        "你好，世界！　（一）",
        "क्\u200dष और क्\u200cष \u095c",
        "ﻻ ﷲ",
        "NA",
        "007",
        "R&D <b>",
        "„groß“\u00a0é",
    ]
    broken = {
        "Die TÃ¼r ist schÃ¶n": "Die Tür ist schön",
        "it&apos;s  a\u2028b\rc\x07": "it's a b c",
        "cafe\u0301 Sun\u00adday&#9;x": "café Sunday x",
    }
    pairs = [(text, str(n)) for n, text in enumerate([*intact, *broken])]
    assert [pair[0] for pair in clean({"a.tsv": tsv(pairs)}, *CHEAP, "--no-drop-junk", "--language-check", "off")] == [
        *intact,
        *broken.values(),
    ]


SENTENCES = {
    "ara": "ذهب الأطفال إلى المدرسة في الصباح الباكر.",
    "hin": "बच्चे सुबह जल्दी स्कूल चले गए थे।",
    "zho": "孩子们一大早就去学校了。",
    "jpn": "子供たちは朝早く学校へ行きました。",
    "kor": "아이들은 아침 일찍 학교에 갔습니다.",
    "spa": "Los niños se fueron a la escuela muy temprano.",
    "rus": "Дети рано утром ушли в школу.",
}


@pytest.mark.parametrize("language", SENTENCES)
def test_the_language_check_knows_alias_languages(clean, language):
    english = "The children went to school early in the morning."
    pairs = [(english, SENTENCES[language]), (english, "Die Kinder sind früh am Morgen zur Schule gegangen.")]
    assert clean({"a.tsv": tsv(pairs)}, *CHEAP, pair=f"eng-{language}") == pairs[:1]


def test_duplicates_are_found_across_blocks_and_inputs(clean):
    chance = random.Random(0)
    pairs = [(f"a{chance.randrange(9000)}", "b") for _ in range(20_000)]
    assert clean({"a.tsv": tsv(pairs[:9999]), "b.tsv": tsv(pairs[9999:])}, *CHEAP, "--language-check", "off") == list(
        dict.fromkeys(pairs)
    )


@needs("sentence_transformers")
def test_misaligned_pairs_go_and_a_new_threshold_embeds_nothing(tmp_path, out):
    (tmp_path / "a.tsv").write_text(
        tsv([*PAIRS[:5], (PAIRS[0][0], "Die Steuererklärung muss bis Ende Mai abgegeben werden.")])
    )
    words = ("clean", tmp_path / "a.tsv", "--pair", "en-de", "--out", out, "--model", MODEL)
    command(*words, "--min-similarity", 0.5)
    assert counts(out, "rows", "sentences", config=CONFIG) == {"kept": 5, "not similar enough": 1}
    command(
        *words,
        "--min-similarity",
        0.4,
        env={"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)},
    )
    assert len(rows(out, CONFIG)) == 5


@needs("sentence_transformers")
def test_the_default_embeds_only_unclear_pairs_and_a_chosen_threshold_all(clean, monkeypatch, tmp_path_factory):
    def score(stage, source, target, threads):
        embedded.extend(source)
        return np.array([0.9 if pair in translations else 0.3 for pair in zip(source, target, strict=True)])

    def kept(*options):
        embedded.clear()
        store = f"--store={tmp_path_factory.mktemp('store')}"  # with no saved scores
        return set(clean({"a.tsv": tsv(pairs)}, "--language-check", "off", store, *options))

    chance, embedded = random.Random(0), []
    translations = {sentence_pair(chance, number) for number in range(1, 1501)}
    pairs = [
        (one, other if chance.random() > 0.1 else sentence_pair(chance, "viele")[1])
        for one, other in sorted(translations)
    ]
    right = translations & set(pairs)
    monkeypatch.setattr(similarity.MinSimilarity, "score", score)
    found = kept()
    assert right <= found and len(found - right) < 0.02 * len(pairs) and len(embedded) < len(pairs) / 2
    assert kept("--min-similarity", 0.75) == right and len(embedded) == len(pairs)
    assert kept("--embed", "all") == right
    assert "embed" in clean({"a.tsv": tsv()}, "--embed", "all", *CHEAP, status=2)


@needs("sentence_transformers")
def test_a_pair_that_the_model_cannot_score_is_embedded_once_and_kept(clean, monkeypatch):
    def score(stage, source, target, threads):
        embedded.extend(source)
        assert len(embedded) == len(set(embedded))
        return np.array([np.nan if text == pairs[0][0] else 0.3 for text in source])

    chance, embedded = random.Random(0), []
    pairs = [sentence_pair(chance, number) for number in range(1, 21)]
    monkeypatch.setattr(similarity.MinSimilarity, "score", score)
    assert list(clean({"a.tsv": tsv(pairs)}, "--language-check", "off")) == pairs[:1]


@needs("lingua", programs=["bifixer"])
def test_the_alia_recipe_runs_bifixer_and_lingua(tmp_path, out):
    long = (
        "The children went to school early in the morning , as always.",
        "Die Kinder sind wie immer früh am Morgen zur Schule gegangen.",
    )
    (tmp_path / "a.tsv").write_text(tsv([long, ("Hotel", "Hotel"), (long[0].replace(" ,", ","), long[1])]))
    command("clean", tmp_path / "a.tsv", "--pair", "en-de", "--out", out, "--recipe", "alia", *CHEAP)
    assert [row["l1_sentence"] for row in rows(out, CONFIG)] == [long[0].replace(" ,", ",")]
    assert counts(out, "rows", "sentences", config=CONFIG) == {"kept": 1, "duplicate": 1, "wrong language": 1}


def test_a_missing_bifixer_names_its_install_command(clean):
    assert "pipx install bifixer" in clean({"a.tsv": tsv()}, "--recipe", "alia", "--bifixer", os.devnull, status=1)
