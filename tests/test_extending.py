"""A view, a filter and a crawl format are each one file. These are in `extensions/`, and register themselves."""

import json
import shutil

import pytest

from support.corpus import counts, rows, site
from support.running import ROOT, python

pytestmark = pytest.mark.exhaustive


def with_extension(name, *commands, load=None):
    """In a process of its own, so that no other test sees it. Returns the rows that `load_dataset(**load)` gives."""
    code = f"""
        import {name}
        from paracrawl_builder.commands.main import main
        from paracrawl_context import load_dataset
        for words in commands:
            main(words)
        result = load and list(load_dataset(split="train", **load))
    """
    plain = json.loads(json.dumps({"commands": commands, "load": load}, default=str))
    return python(code, {"PYTHONPATH": str(ROOT / "tests/extensions")}, **plain)


def test_a_view_gets_the_filters_the_card_loading_and_exports(cli, built, out, tmp_path):
    config, units = "eng-deu.lengths", site(pages=30).units
    (tmp_path / "words").write_text("gardener")
    build = [
        "build",
        config,
        "--raw",
        built / "raw",
        "--out",
        out,
        "--padding",
        "100",
        "--block-words",
        tmp_path / "words",
    ]
    export = ["export", out, "--format", "moses", "--to", tmp_path / "moses"]
    loaded = with_extension("toy_view", build, export, load={"name": config, "prebuilt": out, "cache_dir": tmp_path})
    expected = [{"eng": en, "deu": de, "eng_bytes": len(en) + 100} for en, de, *_ in units if "gardener" not in en]
    assert loaded == rows(out, config) == expected
    assert (tmp_path / "moses.deu").read_text().splitlines() == [row["deu"] for row in expected]
    assert "Rows are all units, with the length" in (out / "README.md").read_text()
    cli("build", "eng-deu.documents", "--raw", built / "raw", "--out", out)  # which does not know that view
    assert f"config_name: {config}" in (out / "README.md").read_text()


def test_a_filter_works_on_every_view_and_on_prebuilt_rows(built, out, tmp_path):
    configs = ["eng-deu.both_contexts", "eng-deu.documents"]
    build = ["build", *configs, "--raw", built / "raw", "--out", out, "--not-beginning-with", "The"]
    load = {"name": configs[1], "prebuilt": built / "out", "not_beginning_with": "The", "cache_dir": tmp_path}
    assert with_extension("toy_filter", build, load=load) == rows(out, configs[1])
    everything = rows(built / "out")
    assert rows(out) == [row for row in everything if not row["eng"].startswith("The")]
    lost = len(everything) - len(rows(out))
    assert counts(out, "rows", "both_contexts")["begins badly"] == lost > 0
    assert counts(out, "sentence pairs", config=configs[1])["begins badly"] == lost


def test_a_crawl_format_is_found_and_scanned(built, raw, out):
    corpus = site(pages=30)
    shutil.rmtree(corpus.write(raw) / "crawl")
    (raw / "crawl/one/eng").mkdir(parents=True)
    (raw / "crawl/one/eng/all.pages").write_text(json.dumps(corpus.eng))
    (raw / "crawl/one/deu.pages").write_text(json.dumps(corpus.deu))
    with_extension("toy_crawl", ["build", "eng-deu.both_contexts", "--raw", raw, "--out", out])
    assert rows(out) == rows(built / "out")
