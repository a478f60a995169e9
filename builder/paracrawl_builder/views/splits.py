"""Holding out validation and test rows by page or by site, so that no page and no sentence pair is in two splits.

Groups of rows are tried in a seeded order. Those that share nothing with any other row are taken first, so
usually no row is lost. Only if they do not suffice are others taken, less the sentence pairs that they share.
"""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.errors import OptionError
from paracrawl_builder.files.batches import hashes_of, is_among, lists_of, numbers_of, ranks_within, with_columns
from paracrawl_builder.files.parquet import read_shard
from paracrawl_builder.index.urls import hosts_of, normalized, url_keys
from paracrawl_builder.names import SPLITS, Config
from paracrawl_builder.options import Options
from paracrawl_builder.output.shards import ROWS, ShardWriter
from paracrawl_builder.tasks.shuffle import mixed
from paracrawl_builder.tasks.tally import KEPT, Tally
from paracrawl_builder.tasks.task import Done, Job, Task
from paracrawl_builder.views.work import Rendered, Work, shards_of

SPARE = 20  # times as many rows are looked at as one split needs
IN_TWO_SPLITS = "would share a sentence pair with another split"
_RESULT = "result.npy"


@dataclass(frozen=True)
class _Grouping:
    config: Config
    unit: str
    seed: int
    strips: bool  # takes shared sentences out of a row, instead of dropping the row

    def places(self, batch: pa.RecordBatch) -> np.ndarray:
        """For each side and row, a key of its page or site. The source's is the row's group."""
        urls = [batch[f"{language}_url"] for language in self.config.pair.languages]
        keys = [url_keys(each) if self.unit == "page" else _site_keys(each) for each in urls]
        return np.stack([mixed(each, np.full(len(each), self.seed)) for each in keys])

    def pairs(self, batch: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray]:
        """The row and the key of every sentence pair."""
        sides = [batch[language] for language in self.config.pair.languages]
        if not pa.types.is_list(sides[0].type):
            return np.arange(batch.num_rows), mixed(*map(hashes_of, sides))
        return numbers_of(pc.list_parent_indices(sides[0])), mixed(*(hashes_of(side.flatten()) for side in sides))

    def claims(self, batch: pa.RecordBatch) -> np.ndarray:
        """Rows of (key, group, whether it is of a sentence pair): what each group must have to itself."""
        places, (rows, pairs) = self.places(batch), self.pairs(batch)
        groups = np.concatenate([places[0], places[0], places[0][rows]])
        return np.column_stack([np.append(places, pairs), groups, np.arange(len(groups)) >= places.size])

    @property
    def columns(self) -> list[str]:
        return [name for language in self.config.pair.languages for name in (language, f"{language}_url")]


def split(rendered: Rendered, unit: str, options: Options, work: Work) -> Rendered:
    config, shards = rendered.config, rendered.splits["train"]
    grouping = _Grouping(config, unit, options.contexts.seed, config.view == "documents" and not options.documents.runs)
    total = rendered.tally[ROWS, config.view][KEPT]
    wanted = min(options.splits.held_out, max(total // 10, 1))

    def each_shard(name: str, function: Any, *arguments: Any, folder: Path = work.scratch) -> list[Done]:
        tasks = [Task(folder / f"split-{name}-{n}", function, (s, grouping, *arguments)) for n, s in enumerate(shards)]
        return work.runner.run(f"split: {name}", tasks)

    groups = np.zeros((0, 2), np.int64)
    for done in each_shard("groups", _lowest_groups, SPARE * wanted):
        groups = _merged(np.concatenate([groups, np.load(done.folder / _RESULT)]), SPARE * wanted)
    # Groups that would overfill a split come last, and the smallest of them first.
    groups = groups[np.argsort(np.where(groups[:, 1] > wanted, groups[:, 1], 0), kind="stable")]
    groups = groups[: max(int(np.searchsorted(np.cumsum(groups[:, 1]), SPARE * wanted)), 2)]
    claims = _gathered(each_shard("claims", _claims, np.sort(groups[:, 0])))
    contested = np.unique(_gathered(each_shard("overlaps", _contested, claims[np.argsort(claims[:, 0])])))
    held = _held_out(groups, claims[is_among(claims[:, 0], contested)], wanted, total)
    if options.splits.split_by and not all(map(len, held)):
        raise OptionError(f"{config} has too few separate {unit}s to hold out validation and test rows by {unit}")
    results = each_shard("write", _write, held, contested, folder=work.shards)
    moved = Tally.sum(done.tally for done in results)
    tally = Tally.sum([rendered.tally, moved])
    lost = sum(moved[ROWS, config.view, name][IN_TWO_SPLITS] for name in SPLITS)
    tally.count((ROWS, config.view), KEPT, -lost)
    tally.count((ROWS, config.view), IN_TWO_SPLITS, lost)
    splits = {name: paths for name in SPLITS if (paths := shards_of(results, name))}
    return replace(rendered, splits=splits, tally=tally.only(lambda ledger: ledger[0] != ROWS or len(ledger) == 2))


def _held_out(groups: np.ndarray, contested: np.ndarray, wanted: int, total: int) -> list[np.ndarray]:
    """The groups of validation and of test."""
    groups = groups[~np.isin(groups[:, 0], contested[contested[:, 2] == 0, 1])]
    order = np.argsort(np.isin(groups[:, 0], contested[:, 1]), kind="stable")
    held: list[list[int]] = [[], []]
    sizes = [0, 0]
    for group, size in groups[order].tolist():
        smaller = int(sizes[1] < sizes[0])
        if (sizes[smaller] + size <= wanted or not sizes[smaller]) and sum(sizes) + size < total:
            held[smaller].append(group)
            sizes[smaller] += size
    return [np.sort(np.array(each, np.int64)) for each in held]


def _merged(groups: np.ndarray, most: int) -> np.ndarray:
    keys, numbers = np.unique(groups[:, 0], return_inverse=True)
    return np.column_stack([keys, np.bincount(numbers, groups[:, 1]).astype(np.int64)])[:most]


def _gathered(results: list[Done]) -> np.ndarray:
    return np.concatenate([np.load(done.folder / _RESULT) for done in results])


def _lowest_groups(job: Job, shard: Path, grouping: _Grouping, most: int) -> None:
    groups = np.zeros((0, 2), np.int64)
    for batch in read_shard(shard, grouping.columns[1::2]):
        keys = grouping.places(batch)[0]
        groups = _merged(np.concatenate([groups, np.column_stack([keys, np.ones_like(keys)])]), most)
    np.save(job.folder / _RESULT, groups)


def _claims(job: Job, shard: Path, grouping: _Grouping, groups: np.ndarray) -> None:
    claims = (grouping.claims(batch) for batch in read_shard(shard, grouping.columns))
    np.save(job.folder / _RESULT, np.concatenate([each[is_among(each[:, 1], groups)] for each in claims]))


def _contested(job: Job, shard: Path, grouping: _Grouping, claims: np.ndarray) -> None:
    keys, found = np.ascontiguousarray(claims[:, 0]), []
    for batch in read_shard(shard, grouping.columns):
        own = grouping.claims(batch)
        own = own[is_among(own[:, 0], keys)]
        found.append(np.unique(own[claims[np.searchsorted(keys, own[:, 0]), 1] != own[:, 1], 0]))
    np.save(job.folder / _RESULT, np.concatenate(found))


def _write(job: Job, shard: Path, grouping: _Grouping, held: list[np.ndarray], contested: np.ndarray) -> None:
    with ExitStack() as stack:
        ledgers = {name: (ROWS, grouping.config.view, name) for name in SPLITS}
        train, *others = (stack.enter_context(ShardWriter(job.folder, n, job.tally, ledgers[n])) for n in SPLITS)
        for batch in read_shard(shard):
            groups = grouping.places(batch)[0]
            masks = [is_among(groups, each) for each in held]
            train.write(batch.filter(~np.any(masks, axis=0)))
            for writer, mask in zip(others, masks, strict=True):
                kept = _unshared(batch.filter(mask), grouping, contested)
                writer.drop({IN_TWO_SPLITS: int(mask.sum()) - kept.num_rows})
                writer.write(kept)


def _unshared(batch: pa.RecordBatch, grouping: _Grouping, contested: np.ndarray) -> pa.RecordBatch:
    rows, pairs = grouping.pairs(batch)
    shared = is_among(pairs, contested)
    if not grouping.strips or not shared.any():
        return batch.filter(np.bincount(rows[shared], minlength=batch.num_rows) == 0)
    lists = {field.name: batch[field.name].flatten() for field in batch.schema if pa.types.is_list(field.type)}
    kept = np.flatnonzero(~shared)
    opens = ranks_within(rows[kept]) == 0
    values = {name: each.take(kept) for name, each in lists.items()}
    values["gap"] = pa.array((numbers_of(values["gap"]) | (np.diff(kept, prepend=0) > 1)) & ~opens)
    values["new_paragraph"] = pa.array(
        (np.diff(np.cumsum(numbers_of(lists["new_paragraph"]))[kept], prepend=0) > 0) | opens
    )
    counts = np.bincount(rows[kept], minlength=batch.num_rows)
    stripped = with_columns(batch, **{name: lists_of(each, counts) for name, each in values.items()})
    return stripped.cast(batch.schema).filter(counts > 0)


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def _site_keys(urls: pa.Array) -> np.ndarray:
    """A site is a registered domain: de.example.org and en.example.org are one."""
    hosts = hosts_of(normalized(urls)).dictionary_encode()
    sites = [_suffixes().privatesuffix(host) or host for host in hosts.dictionary.to_pylist()]
    return hashes_of(pa.array(sites, pa.string()))[numbers_of(hosts.indices)]
