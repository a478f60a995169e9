"""The `titles` view."""

from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa

from paracrawl_builder.files.source import Source
from paracrawl_builder.names import Config, language_code
from paracrawl_builder.options import Options
from paracrawl_builder.output.columns import sentence_rows
from paracrawl_builder.output.shards import ROWS, ShardWriter
from paracrawl_builder.shape.finish import Finish
from paracrawl_builder.shape.shaper import Shaper
from paracrawl_builder.tasks.task import Job, Task
from paracrawl_builder.titles.pairs import title_pairs
from paracrawl_builder.titles.reader import language_tags
from paracrawl_builder.views.work import Rendered, Work

BATCH, BATCHES_IN_SHARD = 50_000, 100


def render_titles(source: Source, config: Config, options: Options, work: Work) -> Rendered:
    (done,) = work.runner.run("convert titles", [Task(work.shards / "titles", _convert, (source, config, options))])
    return Rendered(config, {"train": [done.folder / name for name in sorted(done.sizes)]}, done.tally)


def _convert(job: Job, source: Source, config: Config, options: Options) -> None:
    finish, batches = (
        Finish(Shaper(config, options), options.filters.exclude_tests),
        _batches(job, source, config, options),
    )
    for number, first in enumerate(batches):
        with ShardWriter(job.folder, f"{number:05}", job.tally, (ROWS, config.view)) as writer:
            for batch in chain([first], islice(batches, BATCHES_IN_SHARD - 1)):
                writer.write(*finish(batch))


def _batches(job: Job, source: Source, config: Config, options: Options) -> Iterator[pa.RecordBatch]:
    first, second = language_tags(source)
    tags = (first, second) if language_code(first) == config.pair.source else (second, first)
    pairs = chain.from_iterable(
        title_pairs(source, tags, options.titles, options.sources.max_damaged, job.tally, job.progress)
    )
    while some := list(islice(pairs, BATCH)):
        yield sentence_rows(pa.array([pair[0] for pair in some]), pa.array([pair[1] for pair in some]), config.pair)
