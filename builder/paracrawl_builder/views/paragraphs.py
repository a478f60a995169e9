"""The `paragraphs` and `documents` views."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import numbers_of, regrouped
from paracrawl_builder.files.parquet import read_shard
from paracrawl_builder.names import Config
from paracrawl_builder.options import Options
from paracrawl_builder.output.columns import by_language, schema_of
from paracrawl_builder.output.shards import ROWS, ShardWriter, shard_count
from paracrawl_builder.paragraphs.documents import documents
from paracrawl_builder.paragraphs.extract import SENTENCE_PAIRS, parallel_paragraphs
from paracrawl_builder.paragraphs.rules import CLEANING, cleaned, without_repeats, words
from paracrawl_builder.shape.finish import Finish
from paracrawl_builder.shape.shaper import Shaper
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, key_ranges
from paracrawl_builder.tasks.tally import KEPT, Tally
from paracrawl_builder.tasks.task import Job, Task
from paracrawl_builder.views.work import Rendered, Work, shards_of

LENGTHS = {"1": 1, "2": 2, "3": 3, "4": 4, "5 to 10": 10, "over 10": 2**31}  # the rows of the paper's Table 3


class Sentences(Protocol):
    """Aligned sentences, from the store or from the benchmark files; see `paragraphs.sentences`."""

    @property
    def size(self) -> int: ...

    def read(self, job: Job, start: int, end: int, limit: int) -> Iterator[pa.RecordBatch]: ...


def render_paragraphs(sentences: Sentences, tally: Tally, config: Config, options: Options, work: Work) -> Rendered:
    budget = work.runner.budget
    limit = budget.buffer_for(sentences.size)
    ranges = enumerate(key_ranges(budget.tasks(sentences.size)))
    tasks = [Task(work.scratch / f"paragraphs-{n}", _extract, (sentences, *keys, options, limit)) for n, keys in ranges]
    extracted = work.runner.run("extract paragraphs", tasks)
    runs = Runs.of(extracted)
    # The language check is slow, so that even few rows are worth several cores.
    ranges = enumerate(key_ranges(shard_count(runs.size * (1 if options.paragraphs.keep_wrong_language else 8))))
    tasks = [Task(work.shards / f"{n:05}", _clean, (runs, *keys, config, options, limit)) for n, keys in ranges]
    results = work.runner.run("clean paragraphs", tasks)
    total = Tally.sum([tally, *(done.tally for done in extracted + results)])
    return Rendered(config, {"train": shards_of(results, config.view)}, total)


def render_documents(sentences: Sentences, tally: Tally, config: Config, options: Options, work: Work) -> Rendered:
    ranges, limit = enumerate(key_ranges(shard_count(sentences.size))), work.runner.budget.buffer_for(sentences.size)
    tasks = [
        Task(work.shards / f"{n:05}", _documents, (sentences, *keys, config, options, limit)) for n, keys in ranges
    ]
    results = work.runner.run("write documents", tasks)
    return Rendered(config, {"train": shards_of(results, config.view)}, Tally.sum([tally, *(d.tally for d in results)]))


def _extract(job: Job, sentences: Sentences, start: int, end: int, options: Options, limit: int) -> None:
    with RunWriter(job.folder, limit) as runs:
        found = (parallel_paragraphs(batch, job.tally) for batch in sentences.read(job, start, end, limit))
        for batch in regrouped(found, limit // 2):
            # Here already, so that a paragraph that stands on millions of pages does not reach one task so often.
            runs.add(without_repeats(batch, options.paragraphs, job.tally))


def _clean(job: Job, runs: Runs, start: int, end: int, config: Config, options: Options, limit: int) -> None:
    finish, schema = Finish(Shaper(config, options), options.filters.exclude_tests), schema_of(config, options)
    with ShardWriter(job.folder, config.view, job.tally) as writer:
        for batch in runs.read(start, end, limit // 4, ordered=False):
            batch = cleaned(batch, config.pair, options.paragraphs, job.tally)
            job.tally.count(SENTENCE_PAIRS, KEPT, len(batch["source"].flatten()))
            writer.write(*finish(by_language(batch, config, schema)))


def _documents(
    job: Job, sentences: Sentences, start: int, end: int, config: Config, options: Options, limit: int
) -> None:
    finish, schema = Finish(Shaper(config, options), options.filters.exclude_tests), schema_of(config, options)
    with ShardWriter(job.folder, config.view, job.tally) as writer:
        for batch in sentences.read(job, start, end, limit):
            writer.write(*finish(by_language(documents(batch, options.documents.runs, job.tally), config, schema)))


def paper_tables(rendered: Rendered, scratch: Path, runner: Runner) -> dict[str, Any]:
    """Tables 1 to 3 of the paragraph paper, for these rows."""
    languages = rendered.config.pair.languages
    files = [(split, path) for split, paths in rendered.splits.items() for path in paths]
    tasks = [
        Task(scratch / f"measured-{n}", _measure, (path, split, languages)) for n, (split, path) in enumerate(files)
    ]
    sizes = Tally.sum(done.tally for done in runner.run("count words", tasks))
    pairs, lengths = rendered.tally[SENTENCE_PAIRS], sizes[("lengths",)]
    columns = ["paragraphs", "sentences", *(f"{language} words" for language in languages)]
    return {
        "Table 1: size": [["split", *columns], *([s, *(sizes[ROWS, s][c] for c in columns)] for s in rendered.splits)],
        "Table 2: sentence pairs left": [
            ["step", "sentence pairs"],
            ["aligned", pairs.total()],
            ["after paragraph extraction", sum(pairs[reason] for reason in (KEPT, *CLEANING))],
            ["after cleaning", pairs[KEPT]],
        ],
        "Table 3: paragraph length": [
            ["sentences", "share of paragraphs"],
            *([name, f"{lengths[name] / lengths.total():.2%}"] for name in LENGTHS if lengths[name]),
        ],
    }


def _measure(job: Job, shard: Path, split: str, languages: tuple[str, str]) -> None:
    for batch in read_shard(shard, list(languages)):
        lengths = numbers_of(pc.list_value_length(batch[languages[0]]))
        job.tally.count((ROWS, split), "paragraphs", len(lengths))
        job.tally.count((ROWS, split), "sentences", lengths.sum())
        for name, count in zip(LENGTHS, np.bincount(np.searchsorted(list(LENGTHS.values()), lengths)), strict=False):
            job.tally.count(("lengths",), name, count)
        for language in languages:
            texts = pc.binary_join(batch[language], " ").to_pylist()
            job.tally.count((ROWS, split), f"{language} words", sum(len(words(text)) for text in texts))
