"""`clean`: read, normalise, deduplicate, check languages, embed. Each step sees only what the cheaper ones kept."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.bitext.bifixer import bifixed, find_bifixer
from paracrawl_builder.bitext.blocks import PAIRS_FILE, Block, grouped, read_blocks
from paracrawl_builder.bitext.inputs import Input, describe_inputs
from paracrawl_builder.bitext.normalize import normalized
from paracrawl_builder.bitext.readers import SOURCE
from paracrawl_builder.build.plan import origin_of
from paracrawl_builder.build.session import session
from paracrawl_builder.files.batches import batch_writer, numbers_of, stretches, with_columns
from paracrawl_builder.files.commit import committed, link, remove
from paracrawl_builder.filters.duplicates import DUPLICATE, find_duplicates, fingerprints
from paracrawl_builder.filters.judge import Judge, passing
from paracrawl_builder.index.tmx_units import EMPTY, SIDES
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.options import Options
from paracrawl_builder.options.bitext import RECIPES, Cleaning
from paracrawl_builder.output.columns import sentence_rows
from paracrawl_builder.output.entry import Entry
from paracrawl_builder.output.shards import ShardWriter, shard_count
from paracrawl_builder.shape.finish import check_lists
from paracrawl_builder.shape.leaks import HOLDS_TEST_SENTENCE, holds_test_sentence
from paracrawl_builder.tasks.shuffle import Runs, RunWriter
from paracrawl_builder.tasks.tally import KEPT, Tally
from paracrawl_builder.tasks.task import Job, Task
from paracrawl_builder.views.work import Rendered, Work, shards_of

REJECTED = "rejected"


@dataclass(frozen=True)
class _Filtering:
    pair: Pair
    duplicates: Runs
    tests: tuple[str, ...]
    judge: Judge
    keep_rejected: bool


def clean(
    inputs: list[Input], pair: Pair, cleaning: Cleaning, options: Options, out: Path, progress: bool = False
) -> Entry:
    config = Config(pair, "sentences")
    options.check_honoured({config.view})
    check_lists(options)
    arguments = f"{describe_inputs(inputs)} --pair {pair} --recipe {cleaning.recipe}"
    origin = origin_of("clean", arguments, [inputs, cleaning.keep_rejected], None, options)
    options = options.replace(**{**RECIPES[cleaning.recipe], **options.filters.changed()})
    bifixer = find_bifixer(cleaning.bifixer) if cleaning.recipe == "alia" else None
    with session(out, options.running, progress) as run:
        if entry := run.out.current(config, origin.key):
            return entry
        work = run.work(origin.key)
        judge = work.judge(pair, options)
        blocks, unread = read_blocks(inputs, pair, options.sources.max_damaged, work.scratch, work.runner)
        blocks, prints = _normalize_all(blocks, pair, bifixer, work)
        duplicates = find_duplicates(prints, work.scratch, work.runner) if options.filters.deduplicate else Runs()
        filtering = _Filtering(pair, duplicates, options.filters.exclude_tests, judge, cleaning.keep_rejected)
        embeds = bool(options.filters.min_similarity)
        # Scores are saved, so every core can compute the cheap ones before the one model goes through the rows.
        if cheap := judge.filters[: len(judge.filters) - embeds]:
            early = replace(filtering, judge=replace(judge, filters=cheap))
            groups = enumerate(grouped(blocks, 16 * work.runner.budget.workers))
            work.runner.run(
                "check languages", [Task(work.scratch / f"judged-{n}", _score, (g, early)) for n, g in groups]
            )
        groups = enumerate(grouped(blocks, shard_count(sum(block.size for block in blocks))))
        tasks = [Task(work.shards / f"{n:05}", _write, (group, filtering)) for n, group in groups]
        results = work.runner.run("embed and write" if embeds else "write rows", tasks, alone=embeds)
        tally = Tally.sum([unread, *(done.tally for done in results)])
        entry = run.add(Rendered(config, {"train": shards_of(results, config.view)}, tally), origin)
        _keep_rejected(shards_of(results, REJECTED), out / REJECTED / str(pair))
        return entry


def _normalize_all(blocks: list[Block], pair: Pair, bifixer: str | None, work: Work) -> tuple[list[Block], Runs]:
    budget = work.runner.budget
    groups = grouped(blocks, budget.tasks(sum(block.size for block in blocks)))
    tasks = [
        Task(work.scratch / f"normal-{n}", _normalize, (g, pair, bifixer, budget.buffer)) for n, g in enumerate(groups)
    ]
    results = work.runner.run("normalise", tasks)
    moved = [
        replace(block, path=done.folder / PAIRS_FILE, number=number)
        for group, done in zip(groups, results, strict=True)
        for number, block in enumerate(group)
    ]
    return moved, Runs.of(results)


def _normalize(job: Job, blocks: list[Block], pair: Pair, bifixer: str | None, limit: int) -> None:
    schema = pa.schema([(side, pa.string()) for side in SIDES])
    with batch_writer(job.folder / PAIRS_FILE, schema) as writer, RunWriter(job.folder, limit) as prints:
        # Bifixer takes a second to start, so it gets many blocks at once.
        for part in stretches(np.array([block.size for block in blocks]), limit // 8 if bifixer else 0):
            batch = pa.concat_batches([block.read() for block in blocks[part]])
            source, target = bifixed(bifixer, pair, *batch.columns) if bifixer else map(normalized, batch.columns)
            batch, first = pa.record_batch([source, target], schema=schema), blocks[part][0].first
            prints.add(fingerprints(source, target, first + np.arange(batch.num_rows)))
            for block in blocks[part]:
                writer.write_batch(batch.slice(block.first - first, block.rows))


def _judged(
    job: Job, blocks: list[Block], filtering: _Filtering
) -> Iterator[tuple[Block, pa.RecordBatch, np.ndarray, dict[str, np.ndarray]]]:
    """Each block with the reason why each pair goes (None if it stays), and the scores."""
    for number, block in enumerate(blocks):
        batch, reasons = block.read(), np.full(block.rows, None)
        if filtering.tests:
            reasons[
                holds_test_sentence(sentence_rows(batch["source"], batch["target"], filtering.pair), filtering.tests)
            ] = HOLDS_TEST_SENTENCE
        for piece in filtering.duplicates.pieces(block.first, block.first + block.rows):
            reasons[piece["key"].to_numpy() - block.first] = DUPLICATE
        reasons[np.minimum(*(numbers_of(pc.binary_length(side)) for side in batch.columns)) == 0] = EMPTY
        yield block, batch, reasons, filtering.judge(batch["source"], batch["target"], reasons)
        job.progress((number + 1) / len(blocks))


def _score(job: Job, blocks: list[Block], filtering: _Filtering) -> None:
    for _ in _judged(job, blocks, filtering):
        pass


def _write(job: Job, blocks: list[Block], filtering: _Filtering) -> None:
    with (
        ShardWriter(job.folder, "sentences", job.tally) as kept,
        ShardWriter(job.folder, REJECTED, Tally()) as rejected,
    ):
        for block, batch, reasons, scores in _judged(job, blocks, filtering):
            stays, lost = passing(reasons), Counter(filter(None, reasons))
            rows = sentence_rows(batch["source"], batch["target"], filtering.pair)
            kept.write(rows.filter(stays))
            kept.drop(lost)
            for outcome, count in {KEPT: int(stays.sum()), **lost}.items():
                job.tally.count((SOURCE, block.input), outcome, count)
            if filtering.keep_rejected:
                columns = {"input": pa.repeat(block.input, block.rows), "reason": pa.array(reasons, pa.string())}
                columns |= {name: pa.array(values, from_pandas=True) for name, values in scores.items()}
                rejected.write(with_columns(rows, **columns).filter(~stays))


def _keep_rejected(shards: list[Path], folder: Path) -> None:
    """Those of an earlier run would mislead."""
    remove(folder)
    if shards:
        with committed(folder) as staged:
            staged.mkdir()
            for number, shard in enumerate(shards):
                link(shard, staged / f"{number:05}.parquet")
