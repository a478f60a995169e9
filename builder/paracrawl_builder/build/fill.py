"""Filling the store: index, join, scan and match, each only where its result is not there yet."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from paracrawl_builder.build.inputs import RawPair
from paracrawl_builder.files.commit import read_json, remove, write_json
from paracrawl_builder.files.keys import digest
from paracrawl_builder.index.step import check_units, index_all
from paracrawl_builder.match.settle import settle
from paracrawl_builder.match.step import match_part
from paracrawl_builder.options.sources import Sources
from paracrawl_builder.scan.join import join, list_stored_urls, list_urls, route_sentences
from paracrawl_builder.scan.layout import CrawlFile
from paracrawl_builder.scan.reader import check_scan, scan_file
from paracrawl_builder.store.pages import PagePart
from paracrawl_builder.store.store import Corpus, Store
from paracrawl_builder.store.units import Units
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, key_ranges
from paracrawl_builder.tasks.task import Done, Task

# Raise one when its step would now give another result, so that stores made before are not reused for it.
INDEX_VERSION, SCAN_VERSION, MATCH_VERSION = 1, 1, 1


@dataclass
class _Side:
    """One side of one pair, on its way through the steps. Files go by their number in `files`."""

    units: Units
    side: int
    language: str
    files: list[CrawlFile]
    scans: dict[int, Done] = field(default_factory=dict)
    to_scan: list[int] = field(default_factory=list)
    to_match: list[int] = field(default_factory=list)
    wanted: Runs = field(default_factory=Runs)

    @property
    def name(self) -> str:
        return f"{self.units.key}-{self.side}-{SCAN_VERSION}"

    def matches_key(self, number: int, method: str) -> str:
        return digest(self.name, self.files[number].key, self.scans[number].folder.name, method, MATCH_VERSION)


def fill_store(store: Store, raws: list[RawPair], sources: Sources, runner: Runner) -> None:
    keys = [digest(raw.tmx.identity, raw.pair, sources.first_units, INDEX_VERSION) for raw in raws]
    files = [(raw.tmx, raw.pair, store.units(key)) for raw, key in zip(raws, keys, strict=True)]
    sides = []
    for raw, units in zip(raws, index_all(files, sources.first_units, store.scratch / "tmx", runner), strict=True):
        check_units(units, raw.tmx, raw.pair, sources.max_damaged)
        sides += [_Side(units, side, raw.pair.languages[side], raw.crawl[side]) for side in (0, 1)]

    inputs = [(side.name, [file.key for file in side.files]) for side in sides]
    scratch = store.scratch / digest(inputs, sources.match, runner.budget)
    _plan(store, sides, sources.match, scratch)
    if not all(_is_matched(store, side, number, sources.match) for side in sides for number in side.to_match):
        lists = _join(sides, scratch, runner)
        _scan(store, sides, lists, runner)
    for side in sides:
        for number, scan in side.scans.items():
            check_scan(scan, side.files[number], side.language, sources.max_damaged)
    _match(store, sides, sources.match, runner)

    for raw, both in zip(raws, zip(sides[::2], sides[1::2], strict=True), strict=True):
        listed = [[_listed(side, number, sources.match) for number in range(len(side.files))] for side in both]
        listing: dict[str, Any] = {"units": both[0].units.key, "sides": listed, "settled": [], "licence": raw.licence}
        if sources.match == "tolerant":
            listing["settled"] = _settled(store, store.corpus(raw.pair, listing), digest(listing), scratch, runner)
        store.save_listing(raw.pair, sources, listing)
    remove(scratch)


def _plan(store: Store, sides: list[_Side], method: str, scratch: Path) -> None:
    """A resumed build keeps its first plan, so that the joins that it has finished stay valid."""
    for side in sides:
        for number, file in enumerate(side.files):
            earlier = (Done.load(folder) for folder in sorted(store.scans(file.key).glob("[!.]*")))
            if scan := next((done for done in earlier if done and side.name in done.value["serves"]), None):
                side.scans[number] = scan
        side.to_scan = [number for number in range(len(side.files)) if number not in side.scans]
        side.to_match = [number for number in range(len(side.files)) if not _is_matched(store, side, number, method)]
    plan = [[side.to_scan, side.to_match] for side in sides]
    first = read_json(scratch / "plan.json") or []
    needs = [set(now) <= set(then) for both in zip(plan, first, strict=False) for now, then in zip(*both, strict=True)]
    if first and all(needs):
        for side, planned in zip(sides, first, strict=True):
            side.to_scan, side.to_match = planned
    else:
        remove(scratch)
        write_json(scratch / "plan.json", plan)


def _is_matched(store: Store, side: _Side, number: int, method: str) -> bool:
    return number in side.scans and all(Done.load(task.folder) for task in _match_tasks(store, side, number, method, 0))


def _join(sides: list[_Side], scratch: Path, runner: Runner) -> dict[str, Done]:
    """Sets each side's `wanted`. Returns the lists of URLs, by the key of their crawl file."""
    budget = runner.budget
    lists: dict[str, Task] = {}
    sources: list[tuple[_Side, list[str], list[Task]]] = []
    for side in (side for side in sides if side.to_match):
        names = []
        for number in side.to_match:
            file = side.files[number]
            if number in side.to_scan:
                name, size = file.key, (file.urls or file.texts).size * 20
                task = Task(scratch / "urls" / name, list_urls, (file, number, budget.buffer), size)
            else:
                name, parts = f"{file.key}-{side.scans[number].folder.name}", PagePart.all_of(side.scans[number])
                task = Task(scratch / "urls" / name, list_stored_urls, (parts, number, budget.buffer))
            lists[name] = task
            names.append(name)
        routes = [
            Task(
                scratch / side.name / f"route-{n}",
                route_sentences,
                (units, side.side, budget.buffer),
                units.end - units.start,
            )
            for n, units in enumerate(side.units.ranges(budget.tasks(side.units.size / 2, share=2)))
        ]
        sources.append((side, names, routes))
    tasks = sorted(lists.values(), key=lambda task: -task.weight) + [task for *_, routes in sources for task in routes]
    done = {each.folder: each for each in runner.run("list URLs", tasks)}

    joins = []
    for side, names, routes in sources:
        sentences, urls = Runs.of(done[task.folder] for task in routes), Runs.of(done[lists[n].folder] for n in names)
        ranges = key_ranges(budget.tasks(sentences.size + urls.size, share=2))
        arguments = [(sentences, urls, *keys, budget.buffer) for keys in ranges]
        joins.append([Task(scratch / side.name / f"join-{n}", join, each) for n, each in enumerate(arguments)])
    joined = iter(runner.run("join URLs", [task for tasks in joins for task in tasks]))
    for (side, *_), tasks in zip(sources, joins, strict=True):
        side.wanted = Runs.of(islice(joined, len(tasks)))
    return {name: done[task.folder] for name, task in lists.items()}


def _scan(store: Store, sides: list[_Side], lists: dict[str, Done], runner: Runner) -> None:
    """One pass over each file serves every side that wants it."""
    wanting: dict[tuple[str, int], list[_Side]] = defaultdict(list)
    for side in sides:
        for number in side.to_scan:
            if number not in side.scans:
                wanting[side.language, number].append(side)
    order = sorted(wanting, key=lambda each: -wanting[each][0].files[each[1]].texts.size)
    total = sum(wanting[each][0].files[each[1]].texts.size for each in order)
    tasks = []
    for language, number in order:
        served = wanting[language, number]
        file, names = served[0].files[number], sorted(side.name for side in served)
        wanted = sum((side.wanted for side in served), Runs())
        # A file that is most of the work gets the cores that the others leave idle.
        threads = round(runner.budget.workers * file.texts.size / max(total, 1)) if runner.is_local else 1
        arguments = (file, language, number, lists[file.key], wanted, names, runner.budget.buffer, max(threads, 1))
        tasks.append(Task(store.scans(file.key) / digest(names), scan_file, arguments, file.texts.size))
    for (language, number), scan in zip(order, runner.run("scan the crawl", tasks), strict=True):
        for side in wanting[language, number]:
            side.scans[number] = scan


def _match(store: Store, sides: list[_Side], method: str, runner: Runner) -> None:
    limit = runner.budget.buffer
    tasks = [task for side in sides for n in side.to_match for task in _match_tasks(store, side, n, method, limit)]
    runner.run("find sentences", sorted(tasks, key=lambda task: -task.weight))


def _match_tasks(store: Store, side: _Side, number: int, method: str, limit: int) -> list[Task]:
    folder = store.matches(side.matches_key(number, method))
    return [
        Task(folder / f"{n:05}", match_part, (part, number, side.wanted, side.language, method, limit), part.size)
        for n, part in enumerate(PagePart.all_of(side.scans[number]))
    ]


def _settled(store: Store, corpus: Corpus, key: str, scratch: Path, runner: Runner) -> list[str]:
    complete = store.matches(key) / "parts.json"
    names = read_json(complete)
    if not names or not all(Done.load(store.matches(name)) for name in names):
        results = settle(corpus.sides, corpus.units.count, store.matches(key), scratch / key, runner)
        write_json(complete, names := [f"{key}/{done.folder.name}" for done in results])
    return names


def _listed(side: _Side, number: int, method: str) -> dict[str, str]:
    file = side.files[number]
    scan, matches = side.scans[number].folder.name, side.matches_key(number, method)
    return {"file": file.key, "scan": scan, "matches": matches}
