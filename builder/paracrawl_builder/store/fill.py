"""Filling the store: index, join, scan and match, each only where its result is not there yet, or is damaged."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Done, Runner, Runs, Step, key_ranges
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import DamagedFile, logger
from paracrawl_builder.files.commit import remove
from paracrawl_builder.files.records import read_memo, write_json
from paracrawl_builder.files.source import Source, is_remote
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.crawl.format import CrawlFile, UrlCount
from paracrawl_builder.sources.raw import MATCH
from paracrawl_builder.store.catalogue import Holding, catalogue_path, save_catalogue
from paracrawl_builder.store.index import index_all
from paracrawl_builder.store.join import JoinUrls, ListStoredUrls, ListUrls, RouteSentences
from paracrawl_builder.store.match.settle import settled
from paracrawl_builder.store.match.step import MatchPart
from paracrawl_builder.store.pages import MATCHES_FILE, MatchedPart, PagePart, Scan
from paracrawl_builder.store.scan import ScanFile, check_scan
from paracrawl_builder.store.store import Corpus, Store
from paracrawl_builder.store.units import Units

HUGE_FILE = 1 << 30


@dataclass(frozen=True, eq=False)
class _Side:
    """One side of one pair."""

    holding: Holding
    number: int
    units: Units

    @property
    def name(self) -> str:
        return self.holding.catalogue.side_name(self.number)

    @property
    def language(self) -> str:
        return self.holding.pair.languages[self.number]

    @cached_property
    def visits(self) -> "list[_Visit]":
        raw = {file.key: file for file in self.holding.raw.crawl[self.number]} if self.holding.raw else {}
        files = enumerate(self.holding.catalogue.sides[self.number])
        return [_Visit(self, number, file.key, raw.get(file.key)) for number, file in files]


@dataclass(frozen=True, eq=False)
class _Visit:
    """One crawl file, as one side wants it."""

    side: _Side
    number: int
    key: str
    raw: CrawlFile | None

    @property
    def name(self) -> str:
        return f"{self.side.name}/{self.number}"

    @property
    def shared_name(self) -> str:
        """The same for all pairs that have this file."""
        return f"{self.side.language}/{self.key}"

    @property
    def file(self) -> CrawlFile:
        assert self.raw, "only a file that is there can be without a scan"
        return self.raw

    def match_folders(self, store: Store, scan: Done[Scan], method: str) -> dict[Path, PagePart]:
        folder = store.matches / self.side.holding.catalogue.matches_key(self.side.number, scan.folder, method)
        return {folder / f"{number:05}": part for number, part in enumerate(scan.value.parts)}


@dataclass(frozen=True)
class _Joined:
    wanted: dict[_Side, Runs]  # by address
    listed: dict[str, Done[UrlCount]]  # by the shared name of the crawl file


Scans = dict[_Visit, Done[Scan]]


def fill_store(store: Store, holdings: Sequence[Holding], options: Options, runner: Runner) -> dict[Pair, Corpus]:
    method, folders = options[MATCH], {each.pair: store.units / each.catalogue.units for each in holdings}
    from_raw = [each for each in holdings if each.raw and not store.is_read_only]
    for holding in from_raw:  # so that what a stopped build has scanned is not taken for unused
        write_json(catalogue_path(store, holding.pair, options, "begun"), asdict(holding.catalogue))
    raws = {folders[each.pair]: each.raw for each in holdings if each.raw}
    units = index_all(store, raws, options, runner.within("index"))
    units |= {folder: Units.read(folder) for folder in folders.values() if folder not in units}
    sides = {each.pair: [_Side(each, number, units[folders[each.pair]]) for number in (0, 1)] for each in holdings}
    visits = [visit for both in sides.values() for side in both for visit in side.visits]

    scans = {visit: scan for visit in visits if (scan := _earlier_scan(store, visit))}
    unmatched = [visit for visit in visits if visit not in scans or not _is_matched(store, visit, scans[visit], method)]
    joined = _Joined({}, {})
    if unmatched:
        store.require_writable(f"scan a crawl file, or match its pages by the {method} method")
        joining = runner.within("join")
        joined = _join(_first_plan({visit: visit not in scans for visit in unmatched}, visits, joining), scans, joining)
        scans |= _scan(store, [visit for visit in unmatched if visit not in scans], joined, runner)
    for visit in (visit for visit in visits if visit.raw):
        check_scan(scans[visit], visit.file, options[MAX_DAMAGED])
    _match(store, {visit: scans[visit] for visit in unmatched}, joined, method, runner)

    corpora = {pair: _corpus(store, both, scans, method, runner) for pair, both in sides.items()}
    for holding in from_raw:
        save_catalogue(store, holding, options)
        catalogue_path(store, holding.pair, options, "begun").unlink()
    return corpora


def _earlier_scan(store: Store, visit: _Visit) -> Done[Scan] | None:
    """With the raw file at hand, a damaged scan is made again. Without, pages are checked only as they are read."""
    damage = DamagedFile(store.scans / visit.key, "it is missing")
    for folder in sorted((store.scans / visit.key).glob("[!.]*")):
        try:
            if visit.side.name in Done.read(folder, Scan).value.serves:
                return Done.read(folder, Scan, checked=bool(visit.raw))
        except DamagedFile as error:
            damage = error
            if visit.raw:
                logger.warning(f"{error.path} is damaged, so {visit.file.texts.label} is scanned again.")
    if not visit.raw:
        raise damage
    return None


def _is_matched(store: Store, visit: _Visit, scan: Done[Scan], method: str) -> bool:
    return all(Done.load(folder, int, checked=True) for folder in visit.match_folders(store, scan, method))


def _first_plan(plan: dict[_Visit, bool], visits: list[_Visit], runner: Runner) -> dict[_Visit, bool]:
    """A plan has the visits to match, and whether each needs a scan.

    A resumed build keeps its first plan if that covers what is left, so that its finished joins stay valid.
    """
    path = runner.scratch / "plan.json"
    first = read_memo(path) or {}
    if all(visit.name in first and (first[visit.name] or not needs_scan) for visit, needs_scan in plan.items()):
        return {visit: first[visit.name] for visit in visits if visit.name in first}
    remove(runner.scratch)
    write_json(path, {visit.name: needs_scan for visit, needs_scan in plan.items()})
    return plan


def _join(plan: dict[_Visit, bool], scans: Scans, runner: Runner) -> _Joined:
    list_of = {visit: visit.shared_name if needs_scan else visit for visit, needs_scan in plan.items()}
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
    return _Joined(wanted, {visit.shared_name: done[visit.shared_name][0] for visit in plan if plan[visit]})


def _scan(store: Store, visits: list[_Visit], joined: _Joined, runner: Runner) -> Scans:
    """One pass over each file serves every side that wants it."""
    by_file: dict[str, list[_Visit]] = defaultdict(list)
    for visit in visits:
        by_file[visit.shared_name].append(visit)
    total_size = max(sum(served[0].file.texts.size for served in by_file.values()), 1)
    steps = []
    for name, served in by_file.items():
        first, names = served[0], sorted(visit.side.name for visit in served)
        step = ScanFile(
            file=first.file,
            number=first.number,
            language=first.side.language,
            listed=joined.listed[name],
            wanted=sum((joined.wanted[visit.side] for visit in served), Runs()),
            serves=names,
            threads=_threads(first.file.texts, total_size, runner),
        )
        steps.append((store.scans / first.key / digest(names), step))
    results = runner.fill("scan the crawl", steps)
    for scan in results:
        for other in scan.folder.parent.glob("[!.]*"):  # a damaged one that served several pairs, and now none
            if other != scan.folder and not Done.load(other, Scan, checked=True):
                remove(other)
    return {visit: scan for served, scan in zip(by_file.values(), results, strict=True) for visit in served}


def _threads(file: Source, total_size: int, runner: Runner) -> int:
    """A file that is most of the work gets the cores that the others leave idle; on a cluster, only a huge one."""
    if not runner.is_local and (file.size < HUGE_FILE or is_remote(file.location)):
        return 1
    return max(min(round(runner.budget.workers * file.size / total_size), runner.engine.cores), 1)


def _match(store: Store, scans: Scans, joined: _Joined, method: str, runner: Runner) -> None:
    steps = [
        (folder, MatchPart(scan.folder, part, visit.number, joined.wanted[visit.side], visit.side.language, method))
        for visit, scan in scans.items()
        for folder, part in visit.match_folders(store, scan, method).items()
    ]
    runner.fill("find sentences", steps)


def _corpus(store: Store, sides: list[_Side], scans: Scans, method: str, runner: Runner) -> Corpus:
    tally, pages = sides[0].units.tally, []
    for side in sides:
        parts: list[MatchedPart] = []
        for visit in side.visits:
            tally.add(scans[visit].tally)
            for folder, part in visit.match_folders(store, scans[visit], method).items():
                matched = Done.read(folder, int)
                tally.add(matched.tally)
                text = scans[visit].folder / part.name
                parts.append(MatchedPart(text, part.size, folder / MATCHES_FILE, matched.value, len(parts), Runs()))
        pages.append(parts)
    corpus = Corpus(sides[0].holding.pair, sides[0].units, tuple(pages), tally)
    return settled(corpus, store, runner) if method == "tolerant" else corpus
