"""The built rows of one config, in a folder or on the Hub."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.loading.listing import ListedSplit, Listing
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.cache import default_cache
from paracrawl_builder.names import PUBLISHED_CONFIGS, SIDES, Config
from paracrawl_builder.rows.pipeline import Offer
from paracrawl_builder.views.registry import reverse_of, sentence_names, view_of


@dataclass(frozen=True)
class Prebuilt:
    """Nothing is looked for until it is needed, so that the published configs can be described offline."""

    config: Config
    where: "str | os.PathLike[str] | None" = None  # None for the published repository
    revision: str | None = None
    token: str | bool | None = field(default=None, repr=False)
    cache: Path = field(default_factory=default_cache)

    def __post_init__(self) -> None:
        view_of(self.config)
        if self.where is None and str(self.stored) not in PUBLISHED_CONFIGS:
            raise OptionError(
                f"{self.config} is not among the published configs (eng with deu, fra, ces, pol or rus; src_contexts, "
                "trg_contexts or both_contexts). Regenerate it with raw_dir=RAW, or name a build with prebuilt=."
            )

    @cached_property
    def listing(self) -> Listing:
        return Listing.of(self.where, self.revision, self.token, self.cache)

    @cached_property
    def stored(self) -> Config:
        """The config, or the one that has its rows in the other direction."""
        present = list(map(Config.parse, PUBLISHED_CONFIGS)) if self.where is None else self.listing.configs
        reverse = reverse_of(self.config)
        return reverse if self.config not in present and reverse in present else self.config

    @cached_property
    def splits(self) -> dict[str, ListedSplit]:
        return self.listing.splits(self.stored)

    @property
    def shards(self) -> list[Shard]:
        return [shard for split in self.splits.values() for shard in split.shards]

    @cached_property
    def key(self) -> str:
        return self.listing.key(self.shards)

    @property
    def entries(self) -> list[Entry]:
        return self.listing.entries_of(self.stored)

    @cached_property
    def offer(self) -> Offer:
        view, pair = view_of(self.stored), self.stored.pair
        if self.where is None:
            columns = view.columns(Options())
            return Offer(columns, view.final_names(columns.names, pair), Options())
        schema = self.shards[0].footer.schema
        neutral = view.neutral_names(schema.names, pair)
        if not set(SIDES) <= set(neutral):
            raise InputError(f"{self.where} has {self.stored} without the columns {sentence_names(self.stored)}")
        made = Options(self.entries[0].origin.options if self.entries else {})
        return Offer(pa.schema(zip(neutral, schema.types, strict=True)), view.final_names(neutral, pair), made)

    @property
    def licence(self) -> str | None:
        if self.where is None:
            return "cc0-1.0"
        return self.entries[0].origin.licence if self.entries else None

    def is_test_set(self, split: str) -> bool:
        for entry in self.entries:
            if split in entry.splits:
                return entry.origin.kind == "testset"
        return split != "train" and view_of(self.stored).may_hold_test_sets
