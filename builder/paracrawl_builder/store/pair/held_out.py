"""Choosing the pages of the validation and test splits, the same for every view.

A *place* is a page or a site, and a *group* a source place with the target places that it is paired with. Groups
are tried in a seeded order. Only a sentence pair that stands nowhere outside its group is held out, so that no
training row and no context can have it.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import columns_of, hashes_of, lengths_of, numbers_in, numbers_of, values_of
from paracrawl_builder.core.groups import Groups, is_among, mixed
from paracrawl_builder.core.text.flatten import without_markers
from paracrawl_builder.core.text.fold import fold
from paracrawl_builder.core.text.phrases import Phrases
from paracrawl_builder.core.text.tokens import words
from paracrawl_builder.core.text.urls import normal_urls, sites_of
from paracrawl_builder.engine import ALL_KEYS, Job, KeyRange, Runner, Runs, Step, key_ranges
from paracrawl_builder.engine.shuffle import KEY_SPACE
from paracrawl_builder.names import SIDES
from paracrawl_builder.store.match.search import WINDOW, windows_of
from paracrawl_builder.store.pages import MatchedPart, group_parts
from paracrawl_builder.store.pair.sentences import AlignedSentences, page_pairs

TRAIN, VALIDATION, TEST = range(3)  # as in SPLITS
# Of all sentence pairs, on the pages of each split: at most, and at most if that is fewer than the rows wanted.
MOST_HELD, MOST_HELD_OF_FEW = 1 / 40, 1 / 15
CANDIDATES, MOST_CANDIDATES = 50, 1_000_000  # sentence pairs that are looked at: for each row wanted, and in all
PARAGRAPH_SENTENCES, PARAGRAPH_WORDS = 2, 30  # as the paragraph paper has it
LARGEST_GROUP = 25_000  # sentence pairs. Of a larger site, only about so many are looked at, by whole pages.
_SHORTEST = 4  # bytes of a sentence that may stand nowhere else


@dataclass(frozen=True)
class Places:
    unit: str  # page or site
    seed: int

    def of(self, urls: pa.Array) -> np.ndarray:
        encoded = urls.dictionary_encode()
        names = normal_urls(encoded.dictionary)
        keys = hashes_of(sites_of(names) if self.unit == "site" else names)
        return mixed(keys, self.seed)[numbers_of(encoded.indices)]


@dataclass(frozen=True)
class HeldOut:
    """All arrays ascend."""

    places: Places
    keys: list[np.ndarray]  # of the places of validation, and of test
    pairs: np.ndarray  # hashes of the sentence pairs that are theirs alone
    samples: list[np.ndarray]  # those of the pairs that each split has in a view whose rows are single pairs
    sentences: np.ndarray  # hashes of both sides of all those pairs

    def splits_of(self, urls: pa.Array) -> np.ndarray:
        places = self.places.of(urls)
        return np.select([is_among(places, keys) for keys in self.keys], [VALIDATION, TEST], TRAIN)


def choose_held_out(
    sentences: AlignedSentences, places: Places, rows: int, runner: Runner, filled: Runs | None = None
) -> HeldOut:
    """`filled` has further pairs of the same pages. They have no say in the choice."""
    ranges = key_ranges(runner.budget.tasks(sentences.runs.size))
    wanted = min(CANDIDATES * rows, MOST_CANDIDATES)
    measured = runner.map("measure pages", [MeasureGroups(sentences.runs, keys, places, wanted) for keys in ranges])
    total = sum(done.value for done in measured)
    room = max(total * MOST_HELD, min(total * MOST_HELD_OF_FEW, rows))
    groups, sizes = _candidates(Runs.of(measured), wanted, room)
    shares = LARGEST_GROUP / sizes if places.unit == "site" else np.ones(len(sizes))
    steps = [GatherGroups(sentences.runs, keys, places, groups, shares) for keys in ranges]
    steps += [replace(step, sentences=filled, is_filled=True) for step in steps] if filled else []
    gathered = runner.map("gather pages", steps)
    candidates = next(Runs.of(gathered).read(ALL_KEYS, sys.maxsize), None)
    if not candidates:
        nothing = np.zeros(0, np.int64)
        return HeldOut(places, [nothing, nothing], nothing, [nothing, nothing], nothing)

    few = replace(runner.budget, tasks_per_worker=1)  # as each must build an automaton of all candidates
    texts: list[Any] = [parts for side in sentences.pages for parts in group_parts(side, few, share=2)]
    texts = texts or key_ranges(few.tasks(sentences.runs.size))
    searches = [FindShared(Runs.of(gathered), places, each, sentences.runs) for each in texts]
    shared = next(Runs.of(runner.map("find shared text", searches)).read(ALL_KEYS, sys.maxsize), None)
    hashes = np.stack([hashes_of(candidates[side]) for side in SIDES])
    is_own = ~np.logical_or(*is_among(hashes, shared["key"].to_numpy() if shared else np.zeros(0)))

    group, target = numbers_in(candidates, "key", "target_place")
    is_known = ~numbers_of(candidates["is_filled"])
    sizes = sizes[is_among(groups, group[is_known])]
    chosen = _taken(candidates.filter(is_known), sizes, is_own[is_known], rows, room, total)
    in_split = [np.isin(group, taken) for taken in chosen]
    pairs, is_held = mixed(*hashes), is_own & np.any(in_split, axis=0)
    return HeldOut(
        places,
        keys=[np.union1d(group[each], target[each]) for each in in_split],
        pairs=np.unique(pairs[is_held]),
        samples=[np.unique(np.sort(pairs[each & is_own])[:rows]) for each in in_split],
        sentences=np.unique(hashes[:, is_held]),
    )


def _candidates(measures: Runs, wanted: int, room: float) -> tuple[np.ndarray, np.ndarray]:
    """The first groups in their seeded order, and their sizes. Those too large for a split come last, by size."""
    groups = sizes = np.zeros(0, np.int64)
    for piece in measures.pieces(ALL_KEYS):
        groups, sizes = _lowest(np.append(groups, piece["key"]), np.append(sizes, piece["size"]), wanted)
    order = np.argsort(np.where(sizes > room, sizes, 0), kind="stable")
    one_for_each_split = 2
    chosen = np.sort(order[: max(np.searchsorted(np.cumsum(sizes[order]), wanted), one_for_each_split)])
    return groups[chosen], sizes[chosen]


def _lowest(groups: np.ndarray, sizes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    equal = Groups(groups)
    return groups[equal.firsts][:count], equal.reduce(np.add, sizes)[:count]


def _taken(
    candidates: pa.RecordBatch, sizes: np.ndarray, is_own: np.ndarray, rows: int, room: float, total: int
) -> list[list[int]]:
    """The groups of validation and of test. Each takes some until it has `rows` of them or of paragraphs."""
    group, target, line = numbers_in(candidates, "key", "target_place", "line")
    lines, groups = Groups(line), Groups(group)
    word_counts = np.array([len(words(text)) for text in candidates["source"].to_pylist()])
    is_paragraph = (lines.sizes >= PARAGRAPH_SENTENCES) & (lines.reduce(np.add, word_counts) >= PARAGRAPH_WORDS)
    paragraphs = groups.reduce(np.add, (lines.spread(is_paragraph) & (lines.ranks == 0)).astype(np.int64))
    would_lose_paragraph = groups.reduce(np.logical_or, lines.spread(lines.sizes >= PARAGRAPH_SENTENCES) & ~is_own)
    has_own_pair = groups.reduce(np.logical_or, is_own)

    taken: list[list[int]] = [[], []]
    held_pairs, held_paragraphs, held_places = [0, 0], [0, 0], set[int]()
    for number in np.lexsort((paragraphs == 0, would_lose_paragraph, sizes > room)).tolist():
        members = groups.order[groups.bounds[number] : groups.bounds[number + 1]]
        places, split = {int(group[members[0]]), *target[members].tolist()}, int(held_pairs[1] < held_pairs[0])
        has_room = (
            len(taken[split]) < rows
            and held_paragraphs[split] + paragraphs[number] <= rows
            and held_pairs[split] + sizes[number] <= room
        )
        leaves_training_rows = sum(held_pairs) + sizes[number] < total
        if (
            has_own_pair[number]
            and leaves_training_rows
            and (has_room or not taken[split])
            and not places & held_places
        ):
            taken[split].append(int(group[members[0]]))
            held_pairs[split] += sizes[number]
            held_paragraphs[split] += paragraphs[number]
            held_places |= places
    return taken


@dataclass(frozen=True)
class MeasureGroups(Step[int]):
    """Leaves the sizes of the first groups, and returns the number of all sentence pairs."""

    sentences: Runs
    keys: KeyRange
    places: Places
    count: int

    def run(self, job: Job) -> int:
        groups = sizes = np.zeros(0, np.int64)
        total = 0
        for batch in page_pairs(self.sentences, self.keys, job, ["source_url"]):
            own = self.places.of(batch["source_url"])
            groups, sizes = _lowest(np.append(groups, own), np.append(sizes, np.ones_like(own)), self.count)
            total += len(own)
        with job.runs() as runs:
            runs.add({"key": groups, "size": sizes})
        return total


@dataclass(frozen=True)
class GatherGroups(Step[None]):
    sentences: Runs
    keys: KeyRange
    places: Places
    groups: np.ndarray
    shares: np.ndarray  # of the pages of each that are taken
    is_filled: bool = False

    def run(self, job: Job) -> None:
        names = [*SIDES, "source_url", "target_url", "source_line"]
        with job.runs() as runs:
            for batch in page_pairs(self.sentences, self.keys, job, names):
                batch = batch.filter(is_among(self.places.of(batch["source_url"]), self.groups))
                shares = self.shares[np.searchsorted(self.groups, self.places.of(batch["source_url"]))]
                batch = batch.filter(mixed(batch["key"].to_numpy(), self.places.seed) / KEY_SPACE <= shares)
                source, target = (self.places.of(batch[f"{side}_url"]) for side in SIDES)
                line = mixed(*numbers_in(batch, "key", "source_line"))
                runs.add(
                    {
                        "key": source,
                        "target_place": target,
                        "line": line,
                        "is_filled": np.full(len(line), self.is_filled),
                        **columns_of(batch.select(SIDES)),
                    }
                )


@dataclass(frozen=True)
class FindShared(Step[None]):
    """Leaves the hashes of the candidates' sentences that stand outside their groups, in either language."""

    candidates: Runs
    places: Places
    texts: Sequence[MatchedPart] | KeyRange  # stored pages or, without a store, a range of the sentences
    sentences: Runs

    def run(self, job: Job) -> None:
        (candidates,) = self.candidates.read(ALL_KEYS, sys.maxsize)
        sentences = pa.concat_arrays([candidates[side] for side in SIDES])
        group, target = (np.tile(column, 2) for column in numbers_in(candidates, "key", "target_place"))
        needles = pa.array(
            fold([without_markers(each) for each in values_of(sentences)], caseless=True).texts()
        ).dictionary_encode()
        needle_of = numbers_of(needles.indices)
        users = Groups(needle_of)
        group_of = group[users.firsts]  # by needle
        is_shared = users.reduce(np.logical_or, group != users.spread(group_of))
        is_shared |= lengths_of(needles.dictionary) < _SHORTEST
        members = np.union1d(mixed(group, group), mixed(group, target))
        searched = np.flatnonzero(~is_shared)
        phrases = Phrases(needles.dictionary.take(searched).to_pylist())
        for urls, texts in self._read(job):
            text, phrase = phrases.hits(fold(texts, caseless=True).texts(), whole_words=False)
            needle = searched[phrase]
            is_shared[needle[~is_among(mixed(group_of[needle], self.places.of(urls)[text]), members)]] = True
        with job.runs() as runs:
            runs.add({"key": hashes_of(sentences.filter(is_shared[needle_of]))})

    def _read(self, job: Job) -> Iterator[tuple[pa.Array, list[bytes]]]:
        if isinstance(self.texts, KeyRange):
            for batch in self.sentences.read(self.texts, WINDOW * 8, ordered=False):
                yield from ((batch[f"{side}_url"], values_of(batch[side])) for side in SIDES)
            return
        for pages, _ in chain.from_iterable(part.own_pages() for part in self.texts):
            texts = values_of(pages["text"])
            if len(texts) == 1:  # it may be huge
                yield from ((pages["url"], [texts[0][low:high]]) for low, _, _, high in windows_of(texts[0]))
            else:
                yield pages["url"], texts
