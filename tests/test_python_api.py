"""The functions that the commands are thin over."""

import inspect
import logging
import pydoc
import re

import pytest

import paracrawl_context
from paracrawl_builder.commands.main import parse
from paracrawl_context import ParaCrawlError, build, clean, export, info, load_dataset, verify
from support.corpus import rows, site
from support.running import python

CONFIG = "eng-deu.both_contexts"


def test_build_gives_what_the_command_gives_with_counts_and_paths(cli, raw, out, tmp_path):
    corpus = site()
    corpus.units.append(("Lost.", "Weg.", [], []))
    corpus.write(raw)
    planned = build(CONFIG, out, raw_dir=raw, dry_run=True)
    assert f"{CONFIG} would be written." in planned.plan and not planned.configs and not out.exists()
    built = build(CONFIG, str(out), raw_dir=raw, window=5, quiet=True)
    printed = cli("build", CONFIG, "--raw", raw, "--out", tmp_path / "other", "--window", 5)
    own = built.configs[CONFIG]
    assert rows(out) == rows(tmp_path / "other") and own.summary in printed
    assert (own.rows, own.dropped, built.rows) == ({"train": len(rows(out))}, {"no URL": 1}, len(corpus.units) - 1)
    assert own.files == sorted(out.glob("*/*/*.parquet")) and built.report.is_file()
    assert [(each.config, each.rows) for each in info(out)] == [(CONFIG, built.rows)]
    assert verify(out).damage == []


def test_clean_and_then_export(out, tmp_path):
    (tmp_path / "a.tsv").write_text("The sea is calm.\tDie See ist ruhig.\n" * 2 + "It rains.\tEs regnet.\n")
    cleaned = clean(tmp_path / "a.tsv", out, pair="en-de", recipe="light", quiet=True)
    assert (cleaned.rows, cleaned.configs["eng-deu.sentences"].dropped) == (2, {"duplicate": 1})
    exported = export(out, format="moses", to=tmp_path / "m", sample=1)
    assert (exported.pairs, exported.files) == (1, [tmp_path / "m.eng", tmp_path / "m.deu"])
    assert exported.files[1].read_text() in ("Die See ist ruhig.\n", "Es regnet.\n")


def test_publish_says_what_it_has_uploaded(hub, built):
    code = """
        from paracrawl_context import publish
        result = [vars(publish(out, "someone/contexts", dry_run=is_dry)) for is_dry in (True, False, False)]
    """
    planned, first, again = python(code, hub.env, out=built / "out")
    assert planned == first and first["is_private"] and first["url"] == f"{hub.url}/datasets/someone/contexts"
    assert set(first["uploaded"]) == hub.repos["someone/contexts"].files.keys()
    assert (again["uploaded"], again["size"], again["unchanged"]) == ([], 0, len(first["uploaded"]) - 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda out: build(CONFIG, out, windw=5), "did you mean 'window'"),
        (lambda out: build([], out), "name a config"),
        (lambda out: build(CONFIG, "s3://bucket/out"), "mounted file system"),
        (lambda out: clean([], out, pair="en-de"), "name an input"),
        (lambda out: clean("a.tsv", out, pair="en-de", window=5), "no option 'window'"),
        (lambda out: export(out, CONFIG, format="csv", to="x"), "must be one of dual-encoder"),
    ],
)
def test_a_wrong_call_names_its_cause(out, call, message):
    with pytest.raises(ParaCrawlError, match=message):
        call(out)
    assert not out.exists()


@pytest.mark.parametrize(
    "words", ["build c --out o", "clean i --pair p --out o", "export o --format moses --to t", "publish o r"]
)
def test_help_shows_a_keyword_for_every_flag(words):
    function = getattr(paracrawl_context, words.split()[0])
    arguments = vars(parse(words.split()))
    assert arguments.keys() - {"run", "options"} <= inspect.signature(function).parameters.keys()
    text = " ".join(pydoc.render_doc(function).split())
    assert all(f"{option.name}: {option.help[:20]}" in text for option in arguments.get("options", ()))


def test_a_regenerated_load_says_where_its_report_is(built, tmp_path, caplog):
    assert {"prebuilt", "raw_dir", "window", "sample"} <= inspect.signature(load_dataset).parameters.keys()
    for options in ({}, {}, {"streaming": True}):
        caplog.clear()
        with caplog.at_level(logging.INFO, "paracrawl_context"):
            load_dataset(CONFIG, raw_dir=built / "raw", cache_dir=tmp_path, **options)
        (path,) = re.findall(r"the report is (.*)", caplog.text)
        assert CONFIG in (tmp_path / path).read_text()
