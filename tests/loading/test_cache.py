"""What a regenerated `load_dataset` leaves in the cache, and freeing it."""

import pytest

from paracrawl_context import load_dataset
from support.corpus import rows

pytestmark = pytest.mark.exhaustive
CONFIG = "eng-deu.both_contexts"


@pytest.fixture
def load(built, tmp_path):
    return lambda **options: load_dataset(CONFIG, raw_dir=built / "raw", cache_dir=tmp_path, split="train", **options)


def copies(cache):
    """Of the rows: as Parquet, and as `datasets` keeps them."""
    return len(list(cache.rglob("train-00000-*.parquet"))), len(list(cache.rglob("*-train.arrow")))


def test_rows_are_kept_once_whatever_the_seed(load, built, tmp_path):
    for seed in (None, 1, 2):
        assert list(load(seed=seed)) == rows(built / "out")
        assert copies(tmp_path) == (0, 1)


def test_streams_that_draw_with_other_seeds_share_their_rows(load, tmp_path):
    drawn = [list(load(streaming=True, draw=True, seed=seed)) for seed in (1, 2)]
    assert drawn[0] != drawn[1]
    assert copies(tmp_path) == (1, 0)


def test_a_load_does_not_take_the_files_of_an_open_stream(load, built):
    stream = load(streaming=True)
    assert list(load()) == list(stream) == rows(built / "out")


def test_the_cache_can_be_seen_and_freed_and_the_store_stays(cli, load, built, tmp_path):
    load(), load(streaming=True, window=3)
    printed = cli("cache", tmp_path)
    assert all(line in printed for line in ("(--free rows)", "eng-deu: units", "eng-deu: one"))
    printed = cli("cache", tmp_path, "--free", "rows")
    assert ("--free rows" in printed, "eng-deu: one" in printed) == (False, True)
    assert copies(tmp_path) == (0, 0)
    assert list(load()) == rows(built / "out")
    assert "is no store" in cli("cache", built / "raw", "--free", "rows", status=1)
