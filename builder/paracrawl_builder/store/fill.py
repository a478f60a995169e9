"""Filling the store: index, join, scan and match, each only where its result is not there yet."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Done, Runner, Runs, Step, key_ranges
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.files.commit import read_json, remove, write_json
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.crawl.format import CrawlFile, UrlCount
from paracrawl_builder.sources.raw import FIRST_UNITS, MATCH, RawPair
from paracrawl_builder.store.index import index_all
from paracrawl_builder.store.join import JoinUrls, ListStoredUrls, ListUrls, RouteSentences
from paracrawl_builder.store.match.settle import settle
from paracrawl_builder.store.match.step import MatchPart
from paracrawl_builder.store.pages import PagePart, Scan
from paracrawl_builder.store.scan import ScanFile, check_scan
from paracrawl_builder.store.store import Listing, Store, StoredFile
from paracrawl_builder.store.units import Units

# Raise one when its step would now give another result, so that stores made before are not reused for it.
INDEX_VERSION, SCAN_VERSION, MATCH_VERSION = 1, 1, 1


@dataclass(frozen=True, eq=False)
class _Side:
    """One side of one pair."""

    units: Units
    number: int
    language: str
    files: list[CrawlFile]

    @property
    def name(self) -> str:
        return f"{self.units.key}-{self.number}-{SCAN_VERSION}"

    @property
    def visits(self) -> "list[_Visit]":
        return [_Visit(self, number) for number in range(len(self.files))]


@dataclass(frozen=True)
class _Visit:
    """One crawl file, as one side wants it."""

    side: _Side
    number: int

    @property
    def file(self) -> CrawlFile:
        return self.side.files[self.number]

    @property
    def name(self) -> str:
        return f"{self.side.name}/{self.number}"

    def stored(self, scan: Done[Scan], method: str) -> StoredFile:
        matches = digest(self.side.name, self.file.key, scan.folder.name, method, MATCH_VERSION)
        return StoredFile(self.file.key, scan.folder.name, matches)


@dataclass(frozen=True)
class _Joined:
    wanted: dict[_Side, Runs]  # by address
    listed: dict[str, Done[UrlCount]]  # by the key of the crawl file


Scans = dict[_Visit, Done[Scan]]


def fill_store(store: Store, raws: Sequence[RawPair], options: Options, runner: Runner) -> None:
    method = options[MATCH]
    folders = {store.units(digest(raw.tmx, raw.pair, options[FIRST_UNITS], INDEX_VERSION)): raw for raw in raws}
    sides = {
        raw.pair: [_Side(units, number, raw.pair.languages[number], raw.crawl[number]) for number in (0, 1)]
        for raw, units in zip(raws, index_all(folders, options, runner.within("index")), strict=True)
    }
    visits = [visit for both in sides.values() for side in both for visit in side.visits]
    runner = runner.within([(visit.name, visit.file.key) for visit in visits], method)

    scans = {visit: scan for visit in visits if (scan := _earlier_scan(store, visit))}
    unmatched = [visit for visit in visits if visit not in scans or not _is_matched(store, visit, scans[visit], method)]
    joined = _Joined({}, {})
    if unmatched:
        joined = _join(_first_plan({visit: visit not in scans for visit in unmatched}, visits, runner), scans, runner)
        scans |= _scan(store, [visit for visit in unmatched if visit not in scans], joined, runner)
    for visit, scan in scans.items():
        check_scan(scan, visit.file, visit.side.language, options[MAX_DAMAGED])
    _match(store, {visit: scans[visit] for visit in unmatched}, joined, method, runner)

    for raw in raws:
        files = [[visit.stored(scans[visit], method) for visit in side.visits] for side in sides[raw.pair]]
        listing = Listing(sides[raw.pair][0].units.key, files, [], raw.licence)
        if method == "tolerant":
            listing = replace(listing, settled=_settled(store, raw.pair, listing, runner))
        store.save_listing(raw.pair, options, listing)
    remove(runner.scratch)


def _earlier_scan(store: Store, visit: _Visit) -> Done[Scan] | None:
    earlier = (Done.load(folder, Scan) for folder in sorted(store.scans(visit.file.key).glob("[!.]*")))
    return next((scan for scan in earlier if scan and visit.side.name in scan.value.serves), None)


def _match_folders(store: Store, visit: _Visit, scan: Done[Scan], method: str) -> dict[Path, PagePart]:
    folder = store.matches(visit.stored(scan, method).matches)
    return {folder / f"{number:05}": part for number, part in enumerate(scan.value.parts)}


def _is_matched(store: Store, visit: _Visit, scan: Done[Scan], method: str) -> bool:
    return all(Done.load(folder, int) for folder in _match_folders(store, visit, scan, method))


def _first_plan(plan: dict[_Visit, bool], visits: list[_Visit], runner: Runner) -> dict[_Visit, bool]:
    """A plan has the visits to match, and whether each needs a scan.

    A resumed build keeps its first plan if that covers what is left, so that its finished joins stay valid.
    """
    path = runner.scratch / "plan.json"
    first = read_json(path) or {}
    if all(visit.name in first and (first[visit.name] or not needs_scan) for visit, needs_scan in plan.items()):
        return {visit: first[visit.name] for visit in visits if visit.name in first}
    remove(runner.scratch)
    write_json(path, {visit.name: needs_scan for visit, needs_scan in plan.items()})
    return plan


def _join(plan: dict[_Visit, bool], scans: Scans, runner: Runner) -> _Joined:
    # Pairs that share a language share the list of each file that they scan.
    list_of = {visit: visit.file.key if needs_scan else visit for visit, needs_scan in plan.items()}
    sides = list(dict.fromkeys(visit.side for visit in plan))
    steps: dict[Hashable, list[Step[Any]]] = {
        name: [ListUrls(visit.file, visit.number) if plan[visit] else ListStoredUrls(scans[visit], visit.number)]
        for visit, name in list_of.items()
    }
    for side in sides:
        ranges = side.units.ranges(runner.budget.tasks(side.units.size / 2, share=2))
        steps[side] = [RouteSentences(units, SIDES[side.number]) for units in ranges]
    done = runner.map_groups("list URLs", steps)

    joins = {}
    for side in sides:
        sentences, urls = Runs.of(done[side]), Runs.of(done[list_of[visit]][0] for visit in plan if visit.side is side)
        ranges_of_keys = key_ranges(runner.budget.tasks(sentences.size + urls.size, share=2))
        joins[side] = [JoinUrls(sentences, urls, keys) for keys in ranges_of_keys]
    wanted = {side: Runs.of(results) for side, results in runner.map_groups("join URLs", joins).items()}
    return _Joined(wanted, {visit.file.key: done[visit.file.key][0] for visit in plan if plan[visit]})


def _scan(store: Store, visits: list[_Visit], joined: _Joined, runner: Runner) -> Scans:
    """One pass over each file serves every side that wants it."""
    by_file: dict[str, list[_Visit]] = defaultdict(list)
    for visit in visits:
        by_file[visit.file.key].append(visit)
    total_size = max(sum(served[0].file.texts.size for served in by_file.values()), 1)
    steps = []
    for key, served in by_file.items():
        file, names = served[0].file, sorted(visit.side.name for visit in served)
        step = ScanFile(
            file=file,
            number=served[0].number,
            language=served[0].side.language,
            listed=joined.listed[key],
            wanted=sum((joined.wanted[visit.side] for visit in served), Runs()),
            serves=names,
            # A file that is most of the work gets the cores that the others leave idle.
            threads=max(round(runner.budget.busy_cores * file.texts.size / total_size), 1),
        )
        steps.append((store.scans(key) / digest(names), step))
    results = zip(by_file.values(), runner.fill("scan the crawl", steps), strict=True)
    return {visit: scan for served, scan in results for visit in served}


def _match(store: Store, scans: Scans, joined: _Joined, method: str, runner: Runner) -> None:
    steps = [
        (folder, MatchPart(scan.folder, part, visit.number, joined.wanted[visit.side], visit.side.language, method))
        for visit, scan in scans.items()
        for folder, part in _match_folders(store, visit, scan, method).items()
    ]
    runner.fill("find sentences", steps)


def _settled(store: Store, pair: Pair, listing: Listing, runner: Runner) -> list[str]:
    key = digest(listing)
    complete = store.matches(key) / "parts.json"
    names = read_json(complete)
    if not names or not all(Done.load(store.matches(name), type(None)) for name in names):
        results = settle(store.corpus(pair, listing), store.matches(key), runner.within(key))
        names = [f"{key}/{done.folder.name}" for done in results]
        write_json(complete, names)
    return names
