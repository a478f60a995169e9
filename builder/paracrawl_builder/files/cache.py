"""The cache of `load_dataset`, `show` and `export`, and of what is slow to unpack."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from paracrawl_builder.files.commit import committed, sync

CACHE_NAME = "paracrawl_context"
BUILT = "built"  # regenerated Parquet
PASSES = "passes"  # what --deduplicate has found in prebuilt rows
LOADING = "loading"  # the finished files of loads that have not ended
FOOTERS = "footers"  # and listings, of repositories
MODELS = "models"


def default_cache() -> Path:
    """Where `datasets` has it, which would take a second to import."""
    home = os.environ.get("HF_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(os.environ.get("HF_DATASETS_CACHE") or os.path.join(home, "datasets")).expanduser() / CACHE_NAME


def cached_array(name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
    """Mapped from the cache, so that processes share it. Where nothing can be written, it is made each time."""
    path = default_cache() / MODELS / f"{name}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path, mmap_mode="r"))
    array = make()
    with suppress(OSError), committed(path) as partial:
        with partial.open("wb") as file:
            np.save(file, array)
        sync(partial)
    return array
