"""The store's folder: its format, its lock, and where things lie in it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.commit import claim, locked, read_json, remove, write_json
from paracrawl_builder.files.keys import digest
from paracrawl_builder.names import Pair
from paracrawl_builder.options.sources import Sources
from paracrawl_builder.store.pages import MATCHES_FILE, MatchedPart, PagePart
from paracrawl_builder.store.units import Units
from paracrawl_builder.tasks.shuffle import Runs
from paracrawl_builder.tasks.tally import Tally
from paracrawl_builder.tasks.task import Done

FORMAT = 1
MARKER = "store.json"


@dataclass(frozen=True)
class Corpus:
    """One pair in the store. Everything that a view is rendered from."""

    pair: Pair
    units: Units
    sides: tuple[Sequence[MatchedPart], ...]
    tally: Tally  # of the index, the scans and the matching


@dataclass(frozen=True)
class Store:
    folder: Path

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

    def _listing(self, pair: Pair, sources: Sources) -> Path:
        return self.folder / "pairs" / f"{pair}-{digest(sources.match, sources.first_units, sources.collections)}.json"

    def save_listing(self, pair: Pair, sources: Sources, listing: dict[str, Any]) -> None:
        """What the pair was last built from: the key of its units, and for each side its scans and matches."""
        write_json(self._listing(pair, sources), listing)

    def listing(self, pair: Pair, sources: Sources) -> dict[str, Any]:
        self._check_format()
        if listing := read_json(self._listing(pair, sources)):
            return listing
        raise InputError(
            f"The store {self.folder} holds no {pair} built with this --match, --first-units and --collections. "
            "Name the sources with --raw."
        )

    def corpus(self, pair: Pair, listing: dict[str, Any]) -> Corpus:
        units = self._whole(Units.load(self.units(listing["units"])))
        settled = [self._whole(Done.load(self.matches(name))) for name in listing["settled"]]
        tally, sides = units.tally, []
        for side, files in enumerate(listing["sides"]):
            parts: list[MatchedPart] = []
            moved = Runs.of(settled, f"moved{side}")
            for file in files:
                scan = self._whole(Done.load(self.scans(file["file"]) / file["scan"]))
                tally.add(scan.tally)
                for number, pages in enumerate(PagePart.all_of(scan)):
                    done = self._whole(Done.load(self.matches(file["matches"]) / f"{number:05}"))
                    tally.add(done.tally)
                    parts.append(MatchedPart(pages, done.folder / MATCHES_FILE, done.value, len(parts), moved))
            sides.append(parts)
        return Corpus(pair, units, tuple(sides), tally)

    def _whole(self, part: Any) -> Any:
        if part is None:
            raise InputError(f"Files are missing from the store {self.folder}. Build again with --raw to restore them.")
        return part
