"""ParaCrawl sentence pairs with the text around them, prebuilt or regenerated from raw TMX and crawl files.

    from paracrawl_context import load_dataset

    load_dataset("eng-deu.both_contexts", split="train", streaming=True)
    load_dataset("eng-deu.both_contexts", raw_dir="raw", window=128)

On `datasets` 3.6 this file is also a classic loading script, once its package is installed.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa

from paracrawl_builder import __version__
from paracrawl_builder.dataset.cache import CACHE_NAME
from paracrawl_builder.dataset.datasets_internals import TableBuilder
from paracrawl_builder.dataset.loading import Reader, loader_of
from paracrawl_builder.dataset.summary import summary
from paracrawl_builder.dataset.templates import filled
from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.errors import OptionError, ParaCrawlError, logger
from paracrawl_builder.names import PUBLISHED_CONFIGS, Config
from paracrawl_builder.rows.rows import ROWS
from paracrawl_builder.views.registry import view_of

__all__ = ["ParaCrawlContext", "ParaCrawlContextConfig", "ParaCrawlError", "load_dataset"]

HOMEPAGE = "https://aclanthology.org/2024.acl-long.712/"
_CONVERTED_AT_ONCE = 256  # rows
_BUILDER_KEYWORDS = ("hash", "base_path", "info", "repo_id", "storage_options", "writer_batch_size", "config_id")


class ParaCrawlContextConfig(datasets.BuilderConfig):
    """`PAIR.VIEW`, for any pair of languages."""

    def __init__(self, name: str) -> None:
        config = Config.parse(name)
        super().__init__(
            str(config), datasets.Version(__version__), description=f"{config.pair}: {view_of(config).about}"
        )


class ParaCrawlContext(TableBuilder):
    """A `GeneratorBasedBuilder` that takes the options of `paracrawl-context build`, `prebuilt` and `revision`."""

    BUILDER_CONFIG_CLASS = ParaCrawlContextConfig
    BUILDER_CONFIGS = [ParaCrawlContextConfig(name) for name in PUBLISHED_CONFIGS]  # noqa: RUF012

    def __init__(
        self,
        config_name: str | None = None,
        cache_dir: str | Path | None = None,
        prebuilt: str | Path | None = None,
        revision: str | None = None,
        token: str | bool | None = None,
        features: datasets.Features | None = None,
        num_proc: int | None = None,
        **options: Any,
    ) -> None:
        if config_name is None:
            raise OptionError("name a config, such as eng-deu.both_contexts")
        for name in ("data_dir", "data_files"):
            if options.pop(name, None) is not None:
                raise OptionError(f"{name}: name raw sources with raw_dir=, and a built folder with prebuilt=")
        options.pop("dataset_name", None)
        inherited = {name: options.pop(name) for name in _BUILDER_KEYWORDS if name in options}
        cache = str(cache_dir or datasets.config.HF_DATASETS_CACHE)
        own_cache = Path(cache).expanduser().absolute() / CACHE_NAME
        self.loader = loader_of(config_name, options, own_cache, prebuilt, revision, token, num_proc)
        self.force = False
        super().__init__(
            cache_dir=cache, dataset_name=CACHE_NAME, config_name=config_name, features=features, **inherited
        )

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description=self.config.description,
            features=datasets.Features.from_arrow_schema(self.loader.pipeline.schema),
            homepage=HOMEPAGE,
            citation=filled("citation.bib"),
            license=self.loader.licence or "",
        )

    def download_and_prepare(
        self, output_dir: str | None = None, download_config: Any = None, download_mode: Any = None, **keywords: Any
    ) -> None:
        self.cache_under(self.loader.key)  # only now, since it may need the Hub
        self.force = download_mode == datasets.DownloadMode.FORCE_REDOWNLOAD
        if output_dir and any(Path(output_dir).glob("*")) and not (Path(output_dir) / "dataset_info.json").exists():
            raise OptionError(f"{output_dir} holds other files, which `datasets` would delete. Choose an empty folder.")
        try:
            super().download_and_prepare(output_dir, download_config, download_mode, **keywords)
        except datasets.exceptions.DatasetGenerationError as error:
            if isinstance(error.__cause__, ParaCrawlError):
                raise error.__cause__ from error.__cause__.__cause__
            raise
        self.loader.release()

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        download = not isinstance(dl_manager, datasets.StreamingDownloadManager)
        splits = self.loader.readers(download, self.force, shows_progress=not datasets.are_progress_bars_disabled())
        return [datasets.SplitGenerator(name, {"readers": readers}) for name, readers in splits.items()]

    def _generate_tables(
        self, readers: list[Reader], epoch: int = 0, eager: bool = True
    ) -> Iterator[tuple[str, pa.Table]]:
        for reader in readers:
            tally, shard = Tally(), reader.part.shard.path
            for number, batch in enumerate(reader.batches(tally, epoch, eager)):
                yield f"{shard}:{number}", self.with_features(batch)
            counts = summary(shard, tally, {"": tally[ROWS, reader.part.config.view][KEPT]})
            logger.info("\n".join([counts, *reader.pipeline.remarks(tally)]))

    def _generate_examples(self, readers: list[Reader], epoch: int = 0) -> Iterator[tuple[str, dict[str, Any]]]:
        for key, table in self._generate_tables(readers, epoch, eager=False):
            for batch in table.to_batches(_CONVERTED_AT_ONCE):
                yield from ((key, row) for row in batch.to_pylist())


def load_dataset(
    name: str,
    *,
    split: str | datasets.Split | list[str] | None = None,
    streaming: bool = False,
    num_proc: int | None = None,
    keep_in_memory: bool | None = None,
    download_config: datasets.DownloadConfig | None = None,
    download_mode: datasets.DownloadMode | str | None = None,
    verification_mode: datasets.VerificationMode | str | None = None,
    **options: Any,
) -> datasets.Dataset | datasets.DatasetDict | datasets.IterableDataset | datasets.IterableDatasetDict:
    """As `datasets.load_dataset`, for the config `name`.

    With `raw_dir` (or `tmx` and `crawl`, or `store`) the rows are regenerated. Otherwise they are read from
    `prebuilt`, a folder or a repository, by default the published one. `cache_dir`, `features`, `revision` and
    `token` mean what they do in `datasets`; other keywords are the options of `paracrawl-context build`.
    """
    if download_config and download_config.token:
        options.setdefault("token", download_config.token)
    builder = ParaCrawlContext(name, num_proc=num_proc, **options)
    if streaming:
        builder.force = download_mode == datasets.DownloadMode.FORCE_REDOWNLOAD
        return builder.as_streaming_dataset(split=split)
    builder.download_and_prepare(
        download_config=download_config,
        download_mode=download_mode,
        verification_mode=verification_mode,
        num_proc=num_proc,
    )
    return builder.as_dataset(split=split, in_memory=bool(keep_in_memory))
