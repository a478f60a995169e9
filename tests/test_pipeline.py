"""What must hold because there is one pipeline."""

import json
import random
import shutil

import pyarrow.parquet as pq
import pytest

from paracrawl_context import ParaCrawlError, load_dataset
from support.corpus import Corpus, counts, entry, rows, site
from support.running import ROOT, needs, python
from support.untidy import ADDRESS, BAD_SITE, BAD_WORD, PHONE, flags, write_untidy

pytestmark = pytest.mark.exhaustive
BOTH, ALIGNED, PARAGRAPHS, DOCUMENTS = (
    f"eng-deu.{view}" for view in ("both_contexts", "aligned_contexts", "paragraphs", "documents")
)
SPLITS = ("train", "validation", "test")


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    return write_untidy(tmp_path_factory.mktemp("untidy") / "raw")


def random_options(chance, config, raw):
    """Those that make the rows, and those of the pipeline."""
    choices = {
        "exclude_tests": [raw / "tests"],
        "block_words": [raw / "words"],
        "mask_contacts": [True],
        "deduplicate": [True],
        "language_check": ["lenient"],
    }
    making = {"split_by": chance.choice(["page", "site"])} if chance.random() < 0.3 else {}
    if config.endswith("contexts"):
        choices |= {
            "window": [1, 4, 9, 30],
            "window_lines": [1, 3],
            "drop_boilerplate": [True],
            "drop_foreign_lines": [True],
            "draw": [True],
            "as_list": [True],
        }
        making |= {name: 3 for name in ("following", "site_boilerplate") if chance.random() < 0.2}
    else:
        choices |= {"min_sentences": [3, 6], "min_words": [35, 50]}
    if config in (BOTH, "eng-deu.trg_contexts"):
        choices |= {"max_contexts": [1, 2, 5], "single_context": [True]}
        making |= {"with_urls": True} if chance.random() < 0.5 else {}
    if config in (ALIGNED, DOCUMENTS):
        choices |= {"min_bicleaner": [0.5]}
    if config == DOCUMENTS:
        choices |= {"runs": [6, 7], "max_tokens": [70, 90]}
    if config in (PARAGRAPHS, DOCUMENTS) and chance.random() < 0.4:
        making, choices = making | {"fill_gaps": True}, choices | {"min_alignment": [0.9, 1]}
    if "with_urls" in making or config in (ALIGNED, PARAGRAPHS, DOCUMENTS):
        choices |= {"block_domains": [raw / "domains"]}
    share = chance.choice([0.2, 0.5])
    options = {name: chance.choice(values) for name, values in choices.items() if chance.random() < share}
    if "draw" in options:
        options["epoch"] = chance.randrange(3)
    if {"draw", "max_contexts"} & options.keys() and "split_by" not in making:
        options["seed"] = chance.randrange(3)
    return making, options


@pytest.mark.parametrize("seed", range(60))
def test_prebuilt_and_regenerated_rows_are_equal_under_any_options(cli, untidy, tmp_path, seed):
    config = [BOTH, ALIGNED, PARAGRAPHS, DOCUMENTS, BOTH, "eng-deu.trg_contexts"][seed % 6]
    making, options = random_options(random.Random(seed), config, untidy)
    making |= {"raw_dir": untidy, "store": untidy.parent / "store"}
    cli("build", config, "--out", tmp_path / "plain", "--quiet", *flags(making))
    cli("build", config, "--out", tmp_path / "shaped", "--quiet", *flags(making | options))
    expected = {split: found for split in SPLITS if (found := rows(tmp_path / "shaped", config, split))}
    for source in ({"prebuilt": tmp_path / "plain"}, making):
        splits = load_dataset(config, cache_dir=tmp_path / "cache", streaming=seed % 4 > 0, **source, **options)
        loaded = {name: found for name, split in splits.items() if (found := list(split))}
        assert loaded == expected, options

    ledger = "sentence pairs" if config in (PARAGRAPHS, DOCUMENTS) else "rows"
    names = [ledger] if ledger != "rows" else [ledger, config.partition(".")[2]]
    plain, shaped = (counts(tmp_path / name, *names, config=config) for name in ("plain", "shaped"))
    kept = sum(len(row["eng"]) if ledger != "rows" else 1 for split in expected.values() for row in split)
    assert (shaped["kept"], sum(shaped.values())) == (kept, sum(plain.values()))


def test_nothing_that_is_masked_or_blocked_is_left_in_any_view_or_in_the_report(cli, untidy, out, tmp_path):
    configs, secrets = ["eng-deu", ALIGNED, PARAGRAPHS, DOCUMENTS], [ADDRESS, PHONE, BAD_SITE, BAD_WORD]

    def visible(folder):
        pages = [(folder / name).read_text() for name in ("README.md", "report.json", "report.html")]
        names = [each["config"] for each in json.loads(pages[1])["entries"]]
        return [secret for secret in secrets if secret in str([pages, [rows(folder, name) for name in names]])]

    cli("build", *configs, "--raw", untidy, "--out", tmp_path / "plain")
    assert visible(tmp_path / "plain") == secrets
    lists = ("--block-domains", untidy / "domains", "--block-words", untidy / "words")
    cli("build", *configs, "--raw", untidy, "--out", out, "--mask-contacts", *lists)
    assert visible(out) == []
    assert sum(counts(out, "host", "eng", "(others)").values()) > 0


def test_rejected_rows_are_masked_too(cli, untidy, out):
    words = ("--min-similarity", 0, "--mask-contacts", "--keep-rejected", "--exclude-tests", untidy / "pairs.tsv")
    (untidy.parent / "more.tsv").write_text("We keep this sentence here.\tWir behalten diesen Satz hier.\n")
    cli("clean", untidy / "pairs.tsv", untidy.parent / "more.tsv", "--pair", "en-de", "--out", out, *words)
    rejected = str(pq.read_table(out / "rejected/eng-deu").to_pylist())
    assert ("<email>" in rejected, ADDRESS in rejected) == (True, False)


@pytest.mark.parametrize("with_report", [True, False])
def test_a_test_set_keeps_every_row_and_every_reference(cli, untidy, out, tmp_path, with_report):
    pairs = [
        ("Menu", "Menü"),
        (f"A {BAD_WORD}.", f"An {ADDRESS}."),
        ("Bonjour à tous mes amis.", "Tag."),
        ("Menu", "Menü"),
    ]
    (tmp_path / "test.tsv").write_text("".join(f"d\t{source}\t{target}\n" for source, target in pairs))
    cli("testset", tmp_path / "test.tsv", "--pair", "en-de", "--out", out)
    cli("build", BOTH, "--raw", untidy, "--out", out)
    if not with_report:
        (out / "report.json").unlink()
    filters = {"block_words": untidy / "words", "exclude_tests": tmp_path / "test.tsv", "language_check": "lenient"}
    filters |= dict.fromkeys(["mask_contacts", "deduplicate", "single_context", "drop_boilerplate"], True)
    splits = load_dataset(BOTH, prebuilt=out, cache_dir=tmp_path / "cache", window=1, **filters)
    assert [(row["eng"], row["deu"]) for row in splits["validation"]] == pairs
    assert list(splits["validation"]["deu_context"]) == ["", "Menü", f"{ADDRESS}.", "Tag."]
    assert 0 < len(splits["train"]) < len(rows(out, split="train"))


def test_deduplicating_keeps_the_first_copy_that_would_be_a_row(build, raw, out):
    pages = {"first": "Same.", "second": "Top\nSame.", "third": "Other\nSame."}
    urls = [["absent"], ["first"], ["second"], ["second"], ["third"]]
    units = [("Same.", "Gleich.", each, ["d"], 0.1 if number == 2 else 0.9) for number, each in enumerate(urls)]
    Corpus(units, pages, {"d": "Kopf\nGleich."}).write(raw)
    assert [row["eng_context"] for row in build("--deduplicate", "--min-bicleaner", 0.5)] == ["Top <docline>"]
    reasons = ["page not in the crawl", "nothing before it", "Bicleaner score too low", "kept", "duplicate"]
    assert counts(out, "rows", "both_contexts") == dict.fromkeys(reasons, 1)


def test_a_sentence_that_a_filter_takes_from_a_document_is_counted_and_leaves_a_gap(cli, raw, out):
    pairs = [(f"Line {n} here.", f"Zeile {n} hier.") for n in range(6)]
    corpus = Corpus().add_pair("p", [pairs[:3], pairs[3:]])
    corpus.units = [(*unit, 0.1 if number in (0, 3) else 0.9) for number, unit in enumerate(corpus.units)]
    corpus.units.append(("Absent.", "Fehlt.", *corpus.units[0][2:]))
    printed = cli("build", DOCUMENTS, "--raw", corpus.write(raw), "--out", out, "--min-bicleaner", 0.7)
    (row,) = rows(out, DOCUMENTS)
    assert row["eng"] == [pairs[n][0] for n in (1, 2, 4, 5)]
    assert (row["gap"], row["new_paragraph"]) == ([False, False, True, False], [True, False, True, False])
    assert all(line in printed for line in ("kept 4 of 6", "2  Bicleaner score too low", "1  sentence not on the page"))


def test_a_limit_that_is_looser_than_the_rows_is_refused(built, tmp_path):
    for config, options in [
        (BOTH, {"max_contexts": 1001}),
        (PARAGRAPHS, {"min_words": 5}),
        (PARAGRAPHS, {"language_check": "off"}),
    ]:
        with pytest.raises(ParaCrawlError, match=f"{config} cannot honour {next(iter(options))}: these rows were"):
            load_dataset(config, prebuilt=built / "out", cache_dir=tmp_path, **options)


def test_a_key_covers_what_changes_the_rows_and_nothing_else(cli, raw, out, tmp_path, monkeypatch):
    def key(words, *options, name="words"):
        (tmp_path / name).write_text(words)
        cli("build", BOTH, "--raw", raw, "--out", out, "--block-words", tmp_path / name, *options)
        return entry(out)["origin"]["key"], next(out.glob("both_contexts/*/*")).stat().st_ino

    site().write(raw)
    first = key("gardener\ncaptain\n")
    assert key("# people\nCaptain\n\ngardener\n", name="renamed") == first
    assert (
        key("gardener\ncaptain\n", "--workers", 1, "--window", 512, "--max-damaged", 0.01, "--licence", "mit") == first
    )
    assert "license: mit" in (out / "README.md").read_text()
    assert key("gardener\n")[0] != first[0]
    monkeypatch.setattr("paracrawl_builder.rows.filters.words.BlockWords.version", 99)
    assert key("gardener\ncaptain\n")[0] != first[0]


def test_editing_a_comment_in_the_package_keeps_a_cache(built, tmp_path):
    shutil.copytree(ROOT / "builder", tmp_path / "builder")
    code = """
        from paracrawl_context import load_dataset
        import paracrawl_builder
        assert paracrawl_builder.__file__.startswith(folder)
        result = load_dataset("eng-deu.both_contexts", raw_dir=raw, window=3, cache_dir=folder).cache_files
    """
    values = {"env": {"PYTHONPATH": str(tmp_path / "builder")}, "raw": built / "raw", "folder": tmp_path}
    first = python(code, **values)
    for path in (tmp_path / "builder").rglob("*.py"):
        path.write_text(path.read_text() + "# edited\n")
    assert python(code, **values) == first


@needs("sentence_transformers")
def test_a_key_covers_a_local_models_files_and_its_number_format(cli, untidy, out, tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    def key(model):
        cli("clean", untidy / "pairs.tsv", "--pair", "en-de", "--out", out, "--model", model, "--min-similarity", 0.2)
        return entry(out, "eng-deu.sentences")["origin"]["key"], len(list(out.glob(".store/scores/*")))

    monkeypatch.setattr("paracrawl_builder.rows.filters.similarity.fastest_format", lambda: "float32")
    SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").save(str(tmp_path / "model"))
    first = key(tmp_path / "model")
    (tmp_path / "model").rename(tmp_path / "moved")
    assert key(tmp_path / "moved") == first
    pooling = tmp_path / "moved/1_Pooling/config.json"
    pooling.write_text(pooling.read_text() + " ")
    changed = key(tmp_path / "moved")
    monkeypatch.setattr("paracrawl_builder.rows.filters.similarity.fastest_format", lambda: "bfloat16")
    keys, score_folders = zip(first, changed, key(tmp_path / "moved"), strict=True)
    assert (len(set(keys)), score_folders) == (3, (2, 3, 4))


def test_a_split_that_the_filters_empty_is_left_out(built, tmp_path):
    (tmp_path / "words").write_text("\n".join(row["eng"][0] for row in rows(built / "out", PARAGRAPHS, "test")))
    options = {"prebuilt": built / "out", "cache_dir": tmp_path}
    assert list(load_dataset(PARAGRAPHS, block_words=tmp_path / "words", **options)) == ["train", "validation"]
    with pytest.raises(ParaCrawlError, match="has no rows with these options"):
        load_dataset(PARAGRAPHS, min_words=999, **options)
