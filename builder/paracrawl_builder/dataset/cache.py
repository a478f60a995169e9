"""The cache of `load_dataset`, `show` and `export`."""

import os
from pathlib import Path

CACHE_NAME = "paracrawl_context"
BUILT = "built"  # regenerated Parquet
PASSES = "passes"  # what --deduplicate has found in prebuilt rows
LOADING = "loading"  # the finished files of loads that have not ended
FOOTERS = "footers"  # and listings, of repositories


def default_cache() -> Path:
    """Where `datasets` has it, which would take a second to import."""
    home = os.environ.get("HF_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(os.environ.get("HF_DATASETS_CACHE") or os.path.join(home, "datasets")).expanduser() / CACHE_NAME
