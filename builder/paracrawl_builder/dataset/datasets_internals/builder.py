"""A builder that fills the cache of `datasets` with no more rows than are asked for, and makes its streams."""

from functools import partial
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
from datasets.naming import filenames_for_dataset_split
from fsspec.implementations.local import LocalFileSystem

from paracrawl_builder.core.keys import digest
from paracrawl_builder.dataset.datasets_internals.slices import Slice
from paracrawl_builder.dataset.datasets_internals.source import Source, as_table
from paracrawl_builder.dataset.datasets_internals.stream import Stream
from paracrawl_builder.dataset.loading.arrow_files import ArrowLoad
from paracrawl_builder.dataset.loading.loader import Loader
from paracrawl_builder.dataset.loading.split_rows import SplitRows
from paracrawl_builder.errors import OptionError, ParaCrawlError
from paracrawl_builder.files.commit import link, remove


class NoRows(OptionError):
    """`datasets` cannot open a split without rows."""


class TableBuilder(datasets.GeneratorBasedBuilder):
    """Takes any config name. A subclass sets `loader`, and has `_generate_tables`, which takes a `split`."""

    loader: Loader
    _slice: Slice | None = None  # all that it prepares

    def split_names(self) -> list[str]:
        return [self._slice.split] if self._slice else list(self.loader.prebuilt.splits)

    def rows(self, split: str) -> SplitRows:
        return self._slice.rows(self.loader) if self._slice else self.loader.rows(split)

    def as_table(self, batch: pa.RecordBatch) -> pa.Table:
        return as_table(self.info.features.arrow_schema, batch)

    def loaded(self, split: Any, in_memory: bool, **preparing: Any) -> Any:
        """What `download_and_prepare` and `as_dataset` give together. A slice is prepared by itself."""
        self._configure(preparing["download_mode"])
        if self._needs_everything(split):
            self.download_and_prepare(**preparing)
            return self.as_dataset(split=split, in_memory=in_memory)
        if isinstance(split, dict):
            return datasets.DatasetDict({key: self.loaded(each, in_memory, **preparing) for key, each in split.items()})
        if isinstance(split, (list, tuple)):
            return [self.loaded(each, in_memory, **preparing) for each in split]
        parts = []
        for each in Slice.all_in(split) or ():
            try:
                builder = self._narrowed(each)
                builder.download_and_prepare(**preparing)
                parts.append(builder.as_dataset(split=each.split, in_memory=in_memory))
            except NoRows:
                continue
        if not parts:
            raise NoRows(f"{self.config.name} has no rows in {split} with these options")
        return datasets.concatenate_datasets(parts, split=datasets.Split(str(split)))

    def streamed(self, split: Any, download_mode: Any) -> Any:
        """As `as_streaming_dataset`, which takes no slice."""
        self._configure(download_mode)
        slices = Slice.all_in(split) or []
        if len(slices) != 1 or not (only := slices[0]).bounds:
            return self.as_streaming_dataset(split=split)
        if not only.can_be_read_alone(self.loader):
            raise OptionError(f"With filters, a stream cannot know where {split} lies. Use its `skip` and `take`.")
        return self._narrowed(only).as_streaming_dataset(split=only.split)

    def _needs_everything(self, split: Any) -> bool:
        """Or has it already."""
        if isinstance(split, (list, tuple, dict)):
            return any(map(self._needs_everything, split.values() if isinstance(split, dict) else split))
        slices = Slice.all_in(split)
        if slices is None or not all(each.can_be_read_alone(self.loader) for each in slices):
            return True
        self._cache_under_key()
        is_cached = (Path(self._cache_dir) / datasets.config.DATASET_INFO_FILENAME).exists()
        # The other splits are small beside the training rows.
        return (is_cached and not self.loader.is_forced) or Slice("train", "") in slices

    def _narrowed(self, to: Slice) -> "TableBuilder":
        builder = object.__new__(type(self))  # with `copy`, two builders would share their attributes
        builder.__dict__ = vars(self) | {"info": self.info.copy(), "_slice": to}
        return builder

    def _configure(self, download_mode: Any) -> None:
        self.loader.is_forced = download_mode == datasets.DownloadMode.FORCE_REDOWNLOAD
        self.loader.shows_progress = not datasets.are_progress_bars_disabled()

    def _create_builder_config(self, config_name: str, custom_features: Any = None, **_: Any) -> tuple[Any, str]:
        config = self.BUILDER_CONFIG_CLASS(config_name)
        return config, config.create_config_id({}, custom_features)

    def _cache_under_key(self) -> None:
        """`datasets` does not notice changed files. Not done at the start, since the key may need the Hub."""
        self.hash = digest(self.loader.key, self._slice)
        self._cache_dir = self._build_cache_dir()

    def download_and_prepare(
        self, output_dir: str | None = None, download_config: Any = None, download_mode: Any = None, **keywords: Any
    ) -> None:
        self._configure(download_mode)
        self._cache_under_key()
        if output_dir and any(Path(output_dir).glob("*")) and not (Path(output_dir) / "dataset_info.json").exists():
            raise OptionError(f"{output_dir} holds other files, which `datasets` would delete. Choose an empty folder.")
        _forget_sizes(self.info)
        try:
            super().download_and_prepare(output_dir, download_config, download_mode, **keywords)
        except datasets.exceptions.DatasetGenerationError as error:
            if isinstance(error.__cause__, ParaCrawlError):
                raise error.__cause__ from error.__cause__.__cause__
            raise
        if not self._slice:
            self.loader.release()

    def _download_and_prepare(self, dl_manager: Any, verification_mode: Any, **keywords: Any) -> None:
        """A split that the filters have emptied is left out, as a build leaves it out."""
        is_for_cache = keywords["file_format"] == "arrow" and "max_shard_size" not in keywords
        if is_for_cache and isinstance(self._fs, LocalFileSystem):
            self._fill_cache(keywords.get("num_proc") or 1)
        else:
            datasets.ArrowBasedBuilder._download_and_prepare(self, dl_manager, verification_mode, **keywords)
        for name in [name for name, split in self.info.splits.items() if not split.num_examples]:
            del self.info.splits[name]
        if not self.info.splits:
            raise NoRows(f"{self.config.name} has no rows with these options")

    def _fill_cache(self, processes: int) -> None:
        schema = self.info.features.arrow_schema
        load = ArrowLoad(self.loader, digest(self.hash, self._output_dir), schema, partial(as_table, schema), processes)
        if self.loader.is_forced:
            remove(load.scratch)
        splits = {name: self.rows(name) for name in self.split_names()}
        self.info.splits = datasets.SplitDict(dataset_name=self.dataset_name)
        self.info.download_size = sum(span.size for rows in splits.values() for span in rows.spans)
        for name, files in load.files(splits, is_whole=not self._slice).items():
            lengths = [file.rows for file in files] if len(files) > 1 else None
            size, rows = sum(file.size for file in files), sum(file.rows for file in files)
            self.info.splits.add(datasets.SplitInfo(name, size, rows, shard_lengths=lengths))
            paths = filenames_for_dataset_split(self._output_dir, self.dataset_name, name, "arrow", lengths)
            for file, path in zip(files, paths, strict=False):
                Path(path).unlink(missing_ok=True)  # left by a load that was killed here
                link(file.path, Path(path))
        remove(load.scratch)

    # For other formats and places. Several times as fast as from examples.
    _prepare_split = datasets.ArrowBasedBuilder._prepare_split
    _prepare_split_single = datasets.ArrowBasedBuilder._prepare_split_single

    def _as_streaming_dataset_single(self, split_generator: datasets.SplitGenerator) -> Stream:
        self.loader.keep_for_stream()
        name, info = split_generator.name, self.info.copy()
        rows = self.rows(name)
        _forget_sizes(info)
        if rows.count is not None:
            info.splits = self._known_splits(name, rows.count)
        return Stream(Source.of(rows, info.features), info=info, split=name)

    def _known_splits(self, name: str, count: int) -> datasets.SplitDict:
        splits, is_plain = datasets.SplitDict(), self.loader.takes_all_as_stored and not self._slice
        for other, listed in self.loader.prebuilt.splits.items():
            if is_plain and listed.rows is not None:
                splits.add(datasets.SplitInfo(other, listed.arrow_bytes or 0, listed.rows))
            elif other == name:
                splits.add(datasets.SplitInfo(name, 0, count))
        return splits


def _forget_sizes(info: datasets.DatasetInfo) -> None:
    """Those that are stated for the published rows. What is loaded may be fewer, or of another revision."""
    info.splits = info.download_size = info.dataset_size = info.size_in_bytes = None
