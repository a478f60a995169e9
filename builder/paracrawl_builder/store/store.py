"""The store's folder: its format, its lock, and where things lie in it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Option, Options, location
from paracrawl_builder.engine import Done, Runs, Tally
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.commit import claim, locked, read_json, remove, write_json
from paracrawl_builder.files.source import is_remote
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.raw import COLLECTIONS, FIRST_UNITS, MATCH
from paracrawl_builder.store.pages import MATCHES_FILE, MatchedPart, Scan
from paracrawl_builder.store.units import Units

FORMAT = 1
MARKER = "store.json"
STORE = Option("store", location, None, "keeps matched pages for later builds (OUT/.store)", "DIR", keyed=False)
_Part = TypeVar("_Part")


@dataclass(frozen=True)
class StoredFile:
    """The folders that hold one crawl file's pages, and one side's matches on them."""

    file: str
    scan: str
    matches: str


@dataclass(frozen=True)
class Listing:
    """What a pair was last built from."""

    units: str
    sides: list[list[StoredFile]]
    settled: list[str]
    licence: str | None


@dataclass(frozen=True)
class Corpus:
    """One pair in the store. Everything that a view is rendered from."""

    pair: Pair
    units: Units
    pages: tuple[Sequence[MatchedPart], ...]  # for each side
    tally: Tally  # of the index, the scans and the matching


@dataclass(frozen=True)
class Store:
    folder: Path

    @classmethod
    def beside(cls, out: Path, options: Options) -> "Store":
        folder = Path(options[STORE] or out / ".store")
        if is_remote(options[STORE] or ""):
            raise OptionError("the store must be on a mounted file system")
        if out.resolve().is_relative_to(folder.resolve()):
            raise OptionError("the store needs a folder of its own, which does not hold OUT")
        return cls(folder)

    @contextmanager
    def opened(self) -> Iterator["Store"]:
        """Makes the store if need be, and holds its lock. Scratch files go if the block succeeds."""
        claim(self.folder, MARKER, "store")
        with locked(self.folder):
            if not (self.folder / MARKER).exists():
                write_json(self.folder / MARKER, {"format": FORMAT})
            self._check_format()
            (self.folder / ".gitignore").write_text("*\n")  # keeps it out of uploads by git and by `hf upload`
            yield self
            remove(self.scratch)

    def _check_format(self) -> None:
        found = (read_json(self.folder / MARKER) or {"format": FORMAT}).get("format")
        if found != FORMAT:
            raise InputError(f"{self.folder} is a store of format {found}; this release reads {FORMAT}. Upgrade it.")

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def scores(self) -> Path:
        return self.folder / "scores"

    @property
    def translations(self) -> Path:
        return self.folder / "translations"

    def units(self, key: str) -> Path:
        return self.folder / "units" / key

    def scans(self, file_key: str) -> Path:
        return self.folder / "pages" / file_key

    def matches(self, key: str) -> Path:
        return self.folder / "matches" / key

    def _listing(self, pair: Pair, options: Options) -> Path:
        key = digest(options[MATCH], options[FIRST_UNITS], options[COLLECTIONS])
        return self.folder / "pairs" / f"{pair}-{key}.json"

    def save_listing(self, pair: Pair, options: Options, listing: Listing) -> None:
        write_json(self._listing(pair, options), asdict(listing))

    def listing(self, pair: Pair, options: Options) -> Listing:
        self._check_format()
        if listing := read_json(self._listing(pair, options)):
            return msgspec.convert(listing, Listing)
        raise InputError(
            f"The store {self.folder} holds no {pair} built with this --match, --first-units and --collections. "
            "Name the sources with --raw."
        )

    def corpus(self, pair: Pair, listing: Listing) -> Corpus:
        units = self._whole(Units.load(self.units(listing.units)))
        settled = [self._whole(Done.load(self.matches(name), type(None))) for name in listing.settled]
        tally, sides = units.tally, []
        for side, files in enumerate(listing.sides):
            parts: list[MatchedPart] = []
            moved = Runs.of(settled, f"moved{side}")
            for file in files:
                scan = self._whole(Done.load(self.scans(file.file) / file.scan, Scan))
                tally.add(scan.tally)
                for number, part in enumerate(scan.value.parts):
                    matched = self._whole(Done.load(self.matches(file.matches) / f"{number:05}", int))
                    tally.add(matched.tally)
                    pages, matches = scan.folder / part.name, matched.folder / MATCHES_FILE
                    parts.append(MatchedPart(pages, part.size, matches, matched.value, len(parts), moved))
            sides.append(parts)
        return Corpus(pair, units, tuple(sides), tally)

    def _whole(self, part: _Part | None) -> _Part:
        if part is None:
            raise InputError(f"Files are missing from the store {self.folder}. Build again with --raw to restore them.")
        return part
