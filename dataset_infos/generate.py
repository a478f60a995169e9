"""Rewrites the folders beside this file from the builder. They state sizes only where the exact ones are known."""

import json
import tempfile
from pathlib import Path

from paracrawl_context import ParaCrawlContext


def generate(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        for config in ParaCrawlContext.BUILDER_CONFIGS:
            (folder / config.name).mkdir(parents=True, exist_ok=True)
            ParaCrawlContext(config.name, cache_dir=cache).info.write_to_directory(str(folder / config.name))
            path = folder / config.name / "dataset_info.json"
            path.write_text(json.dumps(json.loads(path.read_text()), indent=2) + "\n")
            (folder / config.name / "LICENSE").unlink(missing_ok=True)  # holds only the identifier, as the JSON does


if __name__ == "__main__":
    generate(Path(__file__).parent)
