"""`released/format-N` is the demo's OUT, with its store, as a release wrote it. Never write one again: add the next."""

import shutil

import pytest

from paracrawl_context import load_dataset
from support.corpus import rows
from support.running import ROOT


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/released").iterdir()), ids=lambda folder: folder.name)
def test_what_a_release_stored_still_opens_whole(cli, folder, out, tmp_path):
    shutil.copytree(folder / "out", out)
    shutil.copytree(folder / "store", tmp_path / "store")
    assert all("is whole" in cli("verify", each) for each in (out, tmp_path / "store"))
    stored = rows(out)
    assert len(stored) == 9
    assert (
        list(load_dataset("eng-deu.both_contexts", prebuilt=out, split="train", cache_dir=tmp_path / "cache")) == stored
    )
    cli("build", "eng-deu.documents", "--store", tmp_path / "store", "--out", out)
    assert "config_name: eng-deu.both_contexts" in (out / "README.md").read_text()
    cli("build", "eng-deu.both_contexts", "--store", tmp_path / "store", "--out", tmp_path / "again")
    assert rows(tmp_path / "again") == stored
    cli("cache", tmp_path / "store", "--free", "unused,scratch,scores")
    assert "Replaced" in cli(
        "build", "eng-deu.both_contexts", "--store", tmp_path / "store", "--out", out, "--window", 2
    )
    assert [row["eng"] for row in rows(out)] == [row["eng"] for row in stored]
