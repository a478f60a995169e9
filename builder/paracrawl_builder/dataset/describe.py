"""The entry of rows that have just been written."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from paracrawl_builder import __version__
from paracrawl_builder.dataset.entry import Entry, Origin, column_types
from paracrawl_builder.dataset.survey import survey_of
from paracrawl_builder.engine import Tally
from paracrawl_builder.files.parquet import ShardFile
from paracrawl_builder.names import Config
from paracrawl_builder.rows.pipeline import Pipeline
from paracrawl_builder.views.registry import sentence_names

SAMPLES, SAMPLE_CHARACTERS, SAMPLE_ITEMS = 5, 600, 8


def entry_of(
    pipeline: Pipeline,
    shards: Mapping[str, list[Path]],
    sample: pa.RecordBatch,
    origin: Origin,
    tally: Tally,
    tables: dict[str, Any],
) -> tuple[Entry, dict[str, Path]]:
    """And the shards by their paths in OUT."""
    config, splits, named = pipeline.config, {}, {}
    for split, paths in shards.items():
        about: dict[str, Any] = {"rows": 0, "bytes": 0, "files": {}, "checksums": {}, "file_rows": {}}
        for number, path in enumerate(paths):
            name = f"{config.folder}/{split}-{number:05}-of-{len(paths):05}.parquet"
            footer = ShardFile.at(str(path), path).footer
            metadata = footer.metadata
            about["rows"] += metadata.num_rows
            about["bytes"] += sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
            about["files"][name], about["checksums"][name] = path.stat().st_size, footer.checksum
            about["file_rows"][name], named[name] = metadata.num_rows, path
        splits[split] = about
    columns, samples = column_types(sample.schema), _samples(sample[:SAMPLES], config)
    survey = survey_of(sample, pipeline.names, config.pair)
    return Entry(str(config), origin, __version__, columns, splits, tally.to_json(), tables, samples, survey), named


def _samples(rows: pa.RecordBatch, config: Config) -> list[dict[str, Any]]:
    """Only the text that the report shows: a URL is not masked."""
    shown = [*sentence_names(config), *(f"{language}_context" for language in config.pair.languages)]
    return [{name: _shortened(value, name) for name, value in row.items() if name in shown} for row in rows.to_pylist()]


def _shortened(value: Any, column: str) -> Any:
    if isinstance(value, list):
        return [_shortened(each, column) for each in value[:SAMPLE_ITEMS]]
    if isinstance(value, str) and len(value) > SAMPLE_CHARACTERS:
        return "…" + value[-SAMPLE_CHARACTERS:] if column.endswith("_context") else value[:SAMPLE_CHARACTERS] + "…"
    return value
