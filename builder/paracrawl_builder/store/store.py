"""The store's folder: its format, its lock, and where things lie in it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from paracrawl_builder.core.options import Option, Options, location
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.commit import claim, is_read_only, locked
from paracrawl_builder.files.records import read_memo, write_json
from paracrawl_builder.files.source import is_remote
from paracrawl_builder.names import Pair
from paracrawl_builder.store.known_inputs import KnownInputs
from paracrawl_builder.store.pages import MatchedPart
from paracrawl_builder.store.units import Units

FORMAT = 2
MARKER = "store.json"
STORE = Option("store", location, None, "keeps matched pages for later builds (OUT/.store)", "DIR", keyed=False)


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
        """Makes the store if need be, and holds its lock. Files of format 1 stay as they are, beside new ones."""
        claim(self.folder, MARKER, "store")
        with locked(self.folder):
            if self.format() != FORMAT and not self.is_read_only:
                write_json(self.folder / MARKER, {"format": FORMAT})
            if not self.is_read_only:
                (self.folder / ".gitignore").write_text("*\n")  # keeps it out of uploads by git and by `hf upload`
                self.known_inputs.remember()
            yield self
            if not self.is_read_only:
                self.known_inputs.complete()

    def exists(self) -> bool:
        return (self.folder / MARKER).is_file() and any(each.is_dir() for each in (self.units, self.folder / "inputs"))

    def format(self) -> int | None:
        """None if the store is new, or its marker is damaged."""
        found = (read_memo(self.folder / MARKER) or {}).get("format")
        if isinstance(found, int) and found > FORMAT:
            raise InputError(f"{self.folder} is a store of format {found}; this release reads {FORMAT}. Upgrade it.")
        return found

    @property
    def is_read_only(self) -> bool:
        return is_read_only(self.folder)

    def require_writable(self, to: str) -> None:
        if self.is_read_only:
            raise InputError(f"The store {self.folder} is read-only, and this build would have to {to}. Copy it first.")

    @cached_property
    def known_inputs(self) -> KnownInputs:
        return KnownInputs(self.folder / "inputs")

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def scores(self) -> Path:
        return self.folder / "scores"

    @property
    def translations(self) -> Path:
        return self.folder / "translations"

    @property
    def catalogues(self) -> Path:
        return self.folder / "pairs"

    @property
    def units(self) -> Path:
        return self.folder / "units"

    @property
    def scans(self) -> Path:
        return self.folder / "pages"

    @property
    def matches(self) -> Path:
        return self.folder / "matches"
