"""Filling the store: index, scan, join and match, each only where its result is not there yet, or is damaged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Done, Runner, Runs, key_ranges
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import DamagedFile, logger
from paracrawl_builder.files.commit import remove
from paracrawl_builder.files.records import read_memo, write_json
from paracrawl_builder.files.source import Source, is_remote
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.crawl.format import CrawlFile
from paracrawl_builder.sources.raw import MATCH
from paracrawl_builder.store.catalogue import Holding, catalogue_path, save_catalogue
from paracrawl_builder.store.index import index_all
from paracrawl_builder.store.join import JoinUrls, ListUrls, RouteSentences, StoredPart
from paracrawl_builder.store.match.bundles import Bundle, bundles_of, small_files
from paracrawl_builder.store.match.settle import settled
from paracrawl_builder.store.match.step import MatchPart
from paracrawl_builder.store.pages import MATCHES_FILE, MatchedPart, Scan, in_groups
from paracrawl_builder.store.scan import ScanFile, check_scan
from paracrawl_builder.store.store import Corpus, Store
from paracrawl_builder.store.units import Units
from paracrawl_builder.store.wanted import ListWanted

HUGE_FILE = 1 << 30
_TEXT_FOR_A_URL = 8  # listing the URLs of stored pages is so many times as quick as other work on them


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

    def own(self, scans: "Scans") -> dict[int, Done[Scan]]:
        return {visit.number: scans[visit] for visit in self.visits if visit in scans}

    def bundles(self, store: Store, scans: "Scans", method: str, scratch: Path) -> list[Bundle]:
        """Matches that a read-only store lacks are made in `scratch`."""
        return [
            replace(each, folder=scratch / each.folder.relative_to(store.matches))
            if store.is_read_only and not Done.load(each.folder, int, checked=True)
            else each
            for each in bundles_of(store, self.holding.catalogue, self.number, self.own(scans), method)
        ]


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
    def file(self) -> CrawlFile:
        assert self.raw, "only a file that is there can be without a scan"
        return self.raw


Scans = dict[_Visit, Done[Scan]]
Bundles = dict[_Side, list[Bundle]]


def fill_store(store: Store, holdings: Sequence[Holding], options: Options, runner: Runner) -> dict[Pair, Corpus]:
    method, folders = options[MATCH], {each.pair: store.units / each.catalogue.units for each in holdings}
    from_raw = [each for each in holdings if each.raw and not store.is_read_only]
    for holding in from_raw:  # so that what a stopped build has scanned is not taken for unused
        write_json(catalogue_path(store, holding.pair, options, "begun"), asdict(holding.catalogue))
    raws = {folders[each.pair]: each.raw for each in holdings if each.raw}
    units = index_all(store, raws, options, runner.within("index"))
    units |= {folder: Units.read(folder) for folder in folders.values() if folder not in units}
    sides = {each.pair: [_Side(each, number, units[folders[each.pair]]) for number in (0, 1)] for each in holdings}
    all_sides = [side for both in sides.values() for side in both]
    scans, bundles = _scan_and_match(store, all_sides, options, runner)
    corpora = {pair: _corpus(store, both, scans, bundles, method, runner) for pair, both in sides.items()}
    for holding in from_raw:
        save_catalogue(store, holding, options)
        catalogue_path(store, holding.pair, options, "begun").unlink()
    return corpora


def _scan_and_match(store: Store, sides: list[_Side], options: Options, runner: Runner) -> tuple[Scans, Bundles]:
    method, joining = options[MATCH], runner.within("join")
    visits = [visit for side in sides for visit in side.visits]
    scans = {visit: scan for visit in visits if (scan := _earlier_scan(store, visit))}
    bundles = {side: side.bundles(store, scans, method, runner.scratch) for side in sides}
    if unscanned := [visit for visit in visits if visit not in scans]:
        store.require_writable("scan a crawl file")
    if unmatched := _to_match(visits, scans, bundles):
        plan = _first_plan(unmatched, visits, joining)
        routed = _route(list(dict.fromkeys(visit.side for visit in plan)), joining)
        scans |= _scan(store, unscanned, routed, joining)
        bundles |= {
            side: side.bundles(store, scans, method, runner.scratch) for side in {visit.side for visit in unscanned}
        }
    for visit in (visit for visit in visits if visit.raw):
        check_scan(scans[visit], visit.file, options[MAX_DAMAGED])
    if unmatched:
        wanted = _join(routed, {visit: scans[visit] for visit in plan}, joining)
        steps = [
            (each.folder, MatchPart(each, wanted[side], side.language, method))
            for side in wanted
            for each in bundles[side]
        ]
        runner.fill("find sentences", steps)
        remove(joining.scratch)
    return scans, bundles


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


def _to_match(visits: list[_Visit], scans: Scans, bundles: Bundles) -> list[_Visit]:
    """Those without a scan or without matches, and the small ones that may come to be bundled with the former."""
    unmatched = {
        side.visits[part.file]
        for side, own in bundles.items()
        for bundle in own
        if not Done.load(bundle.folder, int, checked=True)
        for part in bundle.parts
    }
    unscanned = {visit for visit in visits if visit not in scans}
    for side in {visit.side for visit in unscanned}:
        small = small_files(side.holding.catalogue, side.number, side.own(scans))
        unmatched |= {side.visits[number] for number in small}
    return [visit for visit in visits if visit in unmatched or visit in unscanned]


def _first_plan(unmatched: list[_Visit], visits: list[_Visit], runner: Runner) -> list[_Visit]:
    """The visits to join. A resumed build keeps its first plan if that covers what is left, and so its joins."""
    path = runner.scratch / "plan.json"
    first = set(read_memo(path) or ())
    if all(visit.name in first for visit in unmatched):
        return [visit for visit in visits if visit.name in first]
    remove(runner.scratch)
    write_json(path, [visit.name for visit in unmatched])
    return unmatched


def _route(sides: list[_Side], runner: Runner) -> dict[_Side, Runs]:
    steps = {}
    for side in sides:
        ranges = side.units.ranges(runner.budget.tasks(side.units.size / 2, share=2))
        steps[side] = [RouteSentences(units, SIDES[side.number]) for units in ranges]
    return {side: Runs.of(results) for side, results in runner.map_groups("route sentences", steps).items()}


def _join(routed: dict[_Side, Runs], scans: Scans, runner: Runner) -> dict[_Side, Runs]:
    """For each side, its sentences by address."""
    lists = {}
    for side in routed:
        own = side.own(scans)
        parts = [StoredPart(scan.folder, number, part) for number, scan in own.items() for part in scan.value.parts]
        groups = in_groups(parts, [each.part.size // _TEXT_FOR_A_URL for each in parts], runner.budget, share=2)
        lists[side] = list(map(ListUrls, groups))
    joins = {}
    for side, listed in runner.map_groups("list URLs", lists).items():
        sentences, urls = routed[side], Runs.of(listed)
        ranges = key_ranges(runner.budget.tasks(sentences.size + urls.size, share=2))
        joins[side] = [JoinUrls(sentences, urls, keys) for keys in ranges]
    return {side: Runs.of(results) for side, results in runner.map_groups("join URLs", joins).items()}


def _scan(store: Store, visits: list[_Visit], routed: dict[_Side, Runs], runner: Runner) -> Scans:
    """One pass over each file serves every side that wants it."""
    by_file: dict[str, list[_Visit]] = defaultdict(list)
    for visit in visits:
        by_file[visit.key].append(visit)
    sides_of = {name: tuple(visit.side for visit in served) for name, served in by_file.items()}
    lists = {sides: [ListWanted(sum((routed[side] for side in sides), Runs()))] for sides in sides_of.values()}
    wanted = runner.within([[side.name for side in sides] for sides in lists]).map_groups("list wanted URLs", lists)
    total_size = max(sum(served[0].file.texts.size for served in by_file.values()), 1)
    steps = []
    for name, served in by_file.items():
        first, names = served[0], sorted(visit.side.name for visit in served)
        step = ScanFile(
            file=first.file,
            language=first.side.language if len({visit.side.language for visit in served}) == 1 else "any language",
            wanted=wanted[sides_of[name]][0].folder,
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


def _corpus(store: Store, sides: list[_Side], scans: Scans, bundles: Bundles, method: str, runner: Runner) -> Corpus:
    tally, pages = sides[0].units.tally, []
    for scan in {scans[visit].folder: scans[visit] for side in sides for visit in side.visits}.values():
        tally.add(scan.tally)
    for side in sides:
        parts: list[MatchedPart] = []
        for number, bundle in enumerate(bundles[side]):
            matched, files = Done.read(bundle.folder, int), [part.pages for part in bundle.parts]
            tally.add(matched.tally)
            parts.append(MatchedPart(files, bundle.size, bundle.folder / MATCHES_FILE, matched.value, number, Runs()))
        pages.append(parts)
    corpus = Corpus(sides[0].holding.pair, sides[0].units, tuple(pages), tally)
    return settled(corpus, store, runner) if method == "tolerant" else corpus
