import pytest

from paracrawl_context import load_dataset


@pytest.fixture
def load(tmp_path):
    return lambda name="eng-deu.both_contexts", **options: load_dataset(
        name, **{"cache_dir": tmp_path / "cache", "split": "train"} | options
    )
