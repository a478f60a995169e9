"""What a format of crawl files offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.keys import digest
from paracrawl_builder.files.lines import Bookmark
from paracrawl_builder.files.source import Progress, Source


class Page(NamedTuple):
    number: int  # of its record in the file, from 0
    url: str
    text: bytes | None  # meant to be UTF-8; None if the record is damaged
    damage: str = ""  # the reason then


@dataclass(frozen=True)
class UrlCount:
    """What reading a file's URLs has found so far."""

    records: int = 0
    filled: int = 0  # without the empty ones that editors leave at the end
    unreadable: int = 0


class Wanted(Protocol):
    @property
    def count(self) -> UrlCount: ...

    def among(self, first: int, urls: pa.Array) -> np.ndarray:
        """Which of these are wanted. They are those of the records from `first` on, null where there is none."""


class Scanning(NamedTuple):
    threads: int
    progress: Progress
    start: Bookmark | None  # one that the format has given before


@dataclass(frozen=True)
class CrawlFile(ABC):
    """Numbered records, each of which is a page with a URL. A format is a subclass."""

    name: ClassVar[str]
    pattern: ClassVar[re.Pattern[str]]  # of the names of its files
    collection: str
    texts: Source

    @classmethod
    def find(cls, collection: str, names: list[str], source: Callable[[str], Source]) -> Sequence["CrawlFile"]:
        """Among the files of one folder."""
        return [cls(collection, source(name)) for name in names if cls.pattern.fullmatch(name)]

    @property
    def url_source(self) -> Source | None:
        """The file of URLs, if they are not with the pages."""
        return None

    @property
    def key(self) -> str:
        return digest(self.texts.first_label or self.texts.label, self.texts, self.url_source)

    @abstractmethod
    def pages(self, wanted: Wanted, scanning: Scanning) -> Iterator[Page | Bookmark]:
        """Shows `wanted` every record's URL, many at a time, and gives the pages that it chooses, in their order.

        A format that can go on in the middle of a file puts bookmarks between them, each after the records before it.
        """
