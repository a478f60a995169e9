"""Loading from raw files or a store: rows are built into the cache as `build` would, and then read as prebuilt ones."""

import logging
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.folder import PAGE, OutFolder
from paracrawl_builder.dataset.loading.loader import READING_OPTIONS, Loader, PrebuiltLoader
from paracrawl_builder.dataset.loading.prebuilt import Prebuilt
from paracrawl_builder.dataset.loading.sample import SAMPLE
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.replacing import current_entry
from paracrawl_builder.dataset.scope import all_options
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.engine.budget import WORKERS
from paracrawl_builder.errors import OptionError, logger
from paracrawl_builder.files.cache import BUILT
from paracrawl_builder.files.commit import remove
from paracrawl_builder.names import PUBLISHED_MAX_CONTEXTS, PUBLISHED_VIEWS, Config
from paracrawl_builder.rows.held_out import SPLIT_BY
from paracrawl_builder.rows.shaping.cap import MAX_CONTEXTS
from paracrawl_builder.rows.stage import SEED
from paracrawl_builder.sources.raw import RAW_PLACES
from paracrawl_builder.store.catalogue import holds_pair
from paracrawl_builder.store.store import STORE, Store
from paracrawl_builder.views.contexts.funnel import CONTEXT_COUNTS
from paracrawl_builder.views.registry import reverse_of, view_of

_STREAMED = ".streamed"


def loader_of(
    prebuilt: dict[str, Any], name: str, keywords: dict[str, Any], cache: Path, workers: int | None
) -> Loader:
    """`prebuilt` has `where`, `revision` and `token`."""
    config, options = Config.parse(name), Options.parse(keywords, [*all_options(), *READING_OPTIONS])
    if not (places := options.only([*RAW_PLACES, STORE]).given):
        return PrebuiltLoader(Prebuilt(config, **prebuilt, cache=cache), options)
    if prebuilt["where"] is not None or prebuilt["revision"]:
        raise OptionError(
            f"prebuilt and revision name built rows; with {', '.join(places)} they are regenerated. Give one kind."
        )
    return RegeneratingLoader(config, Options.parse({WORKERS.name: workers}, [WORKERS]) | options, cache)


class RegeneratingLoader(Loader):
    def __init__(self, config: Config, options: Options, cache: Path) -> None:
        building = options.without(READING_OPTIONS).having(STORE, options[STORE] or str(cache / "store"))
        store, is_sample = Store.beside(cache / BUILT, building), SAMPLE in options
        if is_sample and SEED not in view_of(config).honoured(building):
            building = building.without([SEED])
        plan = Plan.of(_direction(config, building, store), building, store, may_cut=not is_sample)
        built, left = plan.pipeline.split_after(_stages_to_build(plan, is_sample))
        self._seeded, self._reads_with_seed = replace(plan, pipeline=built), is_sample or bool(left.stages)
        if store.format() and not store.is_read_only:
            store.known_inputs.remember()  # or a copied input would be read again by every call
        super().__init__(config, left, options, cache)

    @cached_property
    def _plan(self) -> Plan:
        """Without the seed where that changes nothing that is built, so that all seeds share one copy."""
        seeded, options = self._seeded, self._seeded.options
        is_split = len(seeded.view.splits(options)) > 1
        if SEED not in options or is_split or MAX_CONTEXTS in options:
            return seeded
        unseeded = replace(seeded, options=options.without([SEED]))
        if self._reads_with_seed:  # it is the draw's or the sample's, and the rows are those that would be prebuilt
            return unseeded
        entry = current_entry(self._folder(unseeded), unseeded, checked=False) or self._build(unseeded)
        histograms = [counts for ledger, counts in entry.tally.ledgers.items() if ledger[0] == CONTEXT_COUNTS]
        if all(int(most) < PUBLISHED_MAX_CONTEXTS for counts in histograms for most in counts):
            return unseeded
        self._drop_shards(unseeded)
        return seeded

    @property
    def licence(self) -> str | None:
        return self._seeded.origin.licence

    @property
    def stored_key(self) -> str:
        return self._plan.origin.key

    @cached_property
    def prebuilt(self) -> Prebuilt:
        folder = self._folder(self._plan)
        if self.is_forced:
            remove(folder.path)
        entry = current_entry(folder, self._plan, checked=False)
        if not entry or not all((folder.path / name).exists() for name in entry.files):
            self._build(self._plan)
        return Prebuilt(self._plan.config, folder.path, cache=self.cache)

    def tell_of_report(self) -> None:
        """Python shows only warnings unless it is told otherwise. So it is one wherever progress bars are shown."""
        if (report := self._folder(self._plan).path / PAGE).exists():
            logger.log(
                logging.WARNING if self.shows_progress else logging.INFO, f"{self.config}: the report is {report}"
            )

    def keep_for_stream(self) -> None:
        (Path(self.prebuilt.listing.name) / _STREAMED).touch()

    def release(self) -> None:
        if self.takes_all_as_stored:  # otherwise the next epoch, sample or choice of columns is taken from them
            self._drop_shards(self._plan)
            vars(self).pop("prebuilt", None)

    def _folder(self, plan: Plan) -> OutFolder:
        return OutFolder(self.cache / BUILT / plan.origin.key)

    def _build(self, plan: Plan) -> Entry:
        (entry,) = write_dataset([plan], self._folder(plan).path, self.shows_progress)
        return entry

    def _drop_shards(self, plan: Plan) -> None:
        """Unless a stream may be reading them. The report stays, and the store can give them again."""
        folder = self._folder(plan).path
        if not (folder / _STREAMED).exists():
            remove(folder / plan.view.name)


def _direction(config: Config, options: Options, store: Store) -> Config:
    """The other one if only that is in the store. With raw files, only where both give the same rows."""
    reverse = reverse_of(config)
    is_symmetric = config.view in PUBLISHED_VIEWS and options[SPLIT_BY] in (None, "none")
    if options.only(RAW_PLACES).given and not is_symmetric:
        return config
    return (
        reverse if holds_pair(store, reverse.pair, options) and not holds_pair(store, config.pair, options) else config
    )


def _stages_to_build(plan: Plan, is_sample: bool) -> int:
    """Those before the draw. For a sample, which is one of plain rows, only up to the last that needs the store."""
    stages = plan.pipeline.stages
    if not is_sample:
        return len(list(takewhile(lambda stage: not stage.follows_epoch, stages)))
    spare = plan.columns - set(plan.pipeline.columns.names)
    return max((number for number, stage in enumerate(stages, 1) if spare & set(stage.spare_columns)), default=0)
