"""One notion of a language, in names, in every reader, and in the crawl's folders."""

import json
import zipfile

import pytest

from paracrawl_builder.names import Pair
from paracrawl_context import ParaCrawlError, load_dataset
from support.corpus import HEAD, TAIL, rows, site, tmx_text, variant, write_gzip, write_pages

PLAIN = ("--recipe", "light", "--language-check", "off")


@pytest.mark.parametrize(
    ("spelled", "name"),
    [
        ("en-ger", "eng-deu"),
        ("eng_Latn-kor_Hang", "eng-kor"),
        ("en-zh_hant", "eng-zho_Hant"),
        ("en-zh-Hans", "eng-zho_Hans"),
        ("pt-BR-pt-PT", "por_BR-por_PT"),
        ("sr_Latn-sr_Cyrl", "srp_Latn-srp_Cyrl"),
        ("es_419-arb_Arab", "spa_419-arb"),
        ("tl-iw", "tgl-heb"),
        ("hbs-cnr", "hbs-cnr"),
    ],
)
def test_the_name_of_a_pair(spelled, name):
    assert str(Pair.parse(spelled)) == str(Pair.parse(name)) == name


@pytest.mark.parametrize("spelled", ["en", "en-en", "eng-eng_Latn", "en-de-fr", "en-de_Text", "en-"])
def test_what_is_no_pair(spelled):
    with pytest.raises(ParaCrawlError, match="not a pair"):
        Pair.parse(spelled)


def as_tmx(folder, tags):
    """Its two units list their variants in opposite orders."""
    units = (
        "".join(variant(tag, f"In {tag}, {word}", []) for tag in tags[::step])
        for word, step in (("one", 1), ("two", -1))
    )
    (folder / "a.tmx").write_text(HEAD + "".join(f"<tu>{each}</tu>" for each in units) + TAIL)
    return [folder / "a.tmx"]


def texts(tag):
    return [f"In {tag}, one", f"In {tag}, two"]


def as_table(folder, tags):
    (folder / "a.tsv").write_text(
        "".join("\t".join(row) + "\n" for row in [tags, *zip(*map(texts, tags), strict=True)])
    )
    return [folder / "a.tsv"]


def as_json(folder, tags):
    records = [{"id": str(n), "translation": {tag: texts(tag)[n] for tag in tags}} for n in range(2)]
    (folder / "a.json").write_text(json.dumps(records, indent=1))
    return [folder / "a.json"]


def as_alia(folder, tags):
    names = ("l1", "l2", "l1_sentence", "l2_sentence")
    records = [(tag, tags[0], texts(tag)[n], texts(tags[0])[n]) for n in range(2) for tag in tags[1:]]
    (folder / "a.jsonl").write_text("".join(json.dumps(dict(zip(names, each, strict=True))) + "\n" for each in records))
    return [folder / "a.jsonl"]


def as_zip(folder, tags):
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        for tag in tags:
            archive.writestr(f"corpus.{tag}", "\n".join(texts(tag)))
    return [folder / "a.zip"]


FORMS = [as_tmx, as_table, as_json, as_alia, as_zip]
TAKEN = [
    ("zho_Hant", ["zh-CN", "zh-TW"], "zh-TW"),
    ("zh_cn", ["zh-Hant", "zh-Hans"], "zh-Hans"),
    ("zho_Hans", ["zh-TW", "zh"], "zh"),
    ("zh", ["cmn_Hans"], "cmn_Hans"),
    ("no", ["nb-NO", "da"], "nb-NO"),
    ("nb", ["nn", "no"], "no"),
    ("ar", ["arb_Arab"], "arb_Arab"),
    ("lvs_Latn", ["lv"], "lv"),
    ("ms", ["id", "zsm_Latn"], "zsm_Latn"),
    ("id", ["id"], "id"),
    ("pt_PT", ["pt-BR", "pt_pt"], "pt_pt"),
    ("sr_Latn", ["sr", "sr-Latn-RS"], "sr-Latn-RS"),
    ("cnr", ["sr", "cnr"], "cnr"),
    ("tl", ["fil", "tl"], "tl"),
]


@pytest.mark.parametrize("form", FORMS)
def test_every_reader_takes_the_variant_that_is_meant(cli, tmp_path, out, form):
    for wanted, tags, taken in TAKEN:
        cli("clean", *form(tmp_path, ["en-GB", *tags]), "--pair", f"en-{wanted}", "--out", out, "--overwrite", *PLAIN)
        found = rows(out, f"{Pair.parse(f'en-{wanted}')}.sentences")
        assert [row["l2_sentence"] for row in found] == texts(taken), wanted


@pytest.mark.parametrize("form", FORMS)
def test_no_reader_mixes_scripts_or_languages(cli, tmp_path, out, form):
    for wanted, tags, named in [("zh", ["zh-CN", "zh-TW"], "zho_CN.*zho_TW"), ("no", ["nb", "nn"], "nno.*nob")]:
        printed = cli("clean", *form(tmp_path, ["en", *tags]), "--pair", f"en-{wanted}", "--out", out, *PLAIN, status=1)
        assert all(name in printed for name in named.split(".*"))
    cli("clean", *form(tmp_path, ["en", "zh-CN", "de"]), "--pair", "en-zh_Hant", "--out", out, *PLAIN, status=1)


@pytest.mark.parametrize("form", FORMS)
def test_two_variants_are_a_pair(cli, tmp_path, out, form):
    cli("clean", *form(tmp_path, ["pt-PT", "pt-BR"]), "--pair", "pt_BR-pt_PT", "--out", out, *PLAIN)
    assert list(rows(out, "por_BR-por_PT.sentences")[0].values()) == [
        "In pt-BR, one",
        "In pt-PT, one",
        "pt-BR",
        "pt-PT",
    ]


@pytest.mark.parametrize("names", [("a.en", "a.zh_TW"), ("a_en.txt", "a_zh-Hant.txt"), ("a.en-zh.en", "a.en-zh.zh")])
def test_moses_files_name_variants(cli, tmp_path, out, names):
    for name in names:
        (tmp_path / name).write_text(f"In {name}\n")
    cli("clean", *(tmp_path / name for name in names[::-1]), "--pair", "en-zh_Hant", "--out", out, *PLAIN)
    assert rows(out, "eng-zho_Hant.sentences")[0]["l2_sentence"] == f"In {names[1]}"


def write_raw(raw, name, tags, folders):
    corpus = site()
    write_gzip(raw / name, tmx_text(corpus.units, tags))
    write_pages(raw / "crawl/one" / folders[0], corpus.eng)
    for folder in folders[1:]:
        write_pages(raw / "crawl/one" / folder, {url: f"{folder} {page}" for url, page in corpus.deu.items()})
    return corpus


@pytest.mark.parametrize(
    ("pair", "name", "tags", "folders"),
    [
        ("eng-zho_Hant", "en-zh.tmx.gz", ("en", "zh-TW"), ("eng_Latn", "cmn_Hant", "cmn_Hans")),
        ("eng-zho_Hant", "en-zh_TW.tmx.gz", ("en", "zh-TW"), ("en", "zho")),
        ("eng-lav", "en-lv.tmx.gz", ("en", "lv"), ("eng_Latn", "lvs_Latn")),
        ("eng-ara", "en-ar.tmx.gz", ("en", "ar"), ("eng_Latn", "ara_Arab", "arz_Arab", "ary_Arab")),
        ("eng-ukr", "en-uk-v1.tmx.gz", ("en", "uk"), ("eng", "ukr")),
        ("nld-fra", "nl-fr.bicleaner07.tmx.gz", ("nl", "fr"), ("nld", "fra")),
        ("eng-cnr", "MaCoCu-cnr-en.tmx.gz", ("en", "cnr"), ("en", "cnr", "sr")),
        ("por-por_BR", "pt-pt_BR.tmx.gz", ("pt", "pt-BR"), ("pt", "pt-br")),
    ],
)
def test_raw_files_are_found_under_their_real_names(build, raw, out, tmp_path, pair, name, tags, folders):
    corpus, config = write_raw(raw, name, tags, folders), f"{pair}.both_contexts"
    found = build(config=config)
    assert len(found) == len(corpus.units)
    assert any(row[f"{pair.split('-')[1]}_context"].startswith(folders[1]) for row in found)
    assert not any(other + " " in str(found) for other in folders[2:])
    assert list(load_dataset(config, prebuilt=out, window=2, split="train", streaming=True)) == build(
        "--window", 2, config=config
    )


def test_a_crawl_in_two_scripts_is_refused_unless_one_is_named(build, raw):
    write_raw(raw, "en-zh.tmx.gz", ("en", "zh"), ("en", "zho_Hans", "zho_Hant"))
    assert "zho_Hans (zh-Hans" in build(config="eng-zho.both_contexts", status=1)


NEIGHBOURS = {
    "sr": "Vlada je juče saopštila da će putnici sledećeg meseca moći da kupe karte na ulazu u staru stanicu.",
    "bs": "Putnici će sljedećeg mjeseca moći kupiti karte na ulazu u stari željeznički kolodvor, priopćila je vlada.",
    "ms": "Pemerintah mengatakan bahwa penumpang bisa membeli karcis di pintu masuk stasiun karena kantor sudah tutup.",
    "nb": "Regjeringa seier at dei reisande ikkje kan kjøpe billettar ved inngangen, sidan kontoret er stengt.",
}


@pytest.mark.parametrize("language", NEIGHBOURS)
def test_a_close_neighbour_is_no_wrong_language(cli, tmp_path, out, language):
    english = "The government says that travellers can buy their tickets at the entrance of the old station."
    french = "Le gouvernement a déclaré que les voyageurs peuvent acheter leurs billets à l'entrée de la vieille gare."
    (tmp_path / "a.tsv").write_text(f"{english}\t{NEIGHBOURS[language]}\n{english}\t{french}\n")
    cli("clean", tmp_path / "a.tsv", "--pair", f"en-{language}", "--out", out, "--recipe", "light")
    assert [row["l2_sentence"] for row in rows(out, f"{Pair.parse(f'en-{language}')}.sentences")] == [
        NEIGHBOURS[language]
    ]
