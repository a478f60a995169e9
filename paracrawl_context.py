"""ParaCrawl sentence pairs with the text around them, prebuilt or regenerated from raw TMX and crawl files.

    from paracrawl_context import load_dataset

    load_dataset("eng-deu.both_contexts", split="train", streaming=True)
    load_dataset("eng-deu.both_contexts", raw_dir="raw", window=128)

`build`, `clean`, `export`, `publish`, `info`, `score` and `verify` do what the commands of those names do.
On `datasets` 3.6 this file is also a classic loading script, once its package is installed.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa

from paracrawl_builder import __version__
from paracrawl_builder.commands.build import build
from paracrawl_builder.commands.clean import clean
from paracrawl_builder.commands.export import export
from paracrawl_builder.commands.info import info
from paracrawl_builder.commands.keywords import takes
from paracrawl_builder.commands.publish import publish
from paracrawl_builder.commands.score import score
from paracrawl_builder.commands.verify import verify
from paracrawl_builder.core.options import StrPath
from paracrawl_builder.dataset.datasets_internals.builder import TableBuilder
from paracrawl_builder.dataset.datasets_internals.source import as_examples
from paracrawl_builder.dataset.loading.loader import READING_OPTIONS
from paracrawl_builder.dataset.loading.regenerating import loader_of
from paracrawl_builder.dataset.scope import all_options
from paracrawl_builder.dataset.templates import filled
from paracrawl_builder.errors import OptionError, ParaCrawlError
from paracrawl_builder.files.cache import CACHE_NAME
from paracrawl_builder.names import PUBLISHED_CONFIGS, PUBLISHED_SIZES, Config
from paracrawl_builder.views.registry import view_of

__all__ = [
    "ParaCrawlContext",
    "ParaCrawlContextConfig",
    "ParaCrawlError",
    "build",
    "clean",
    "export",
    "info",
    "load_dataset",
    "publish",
    "score",
    "verify",
]

HOMEPAGE = "https://aclanthology.org/2024.acl-long.712/"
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
        cache_dir: StrPath | None = None,
        prebuilt: StrPath | None = None,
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
        cache = os.fspath(cache_dir or datasets.config.HF_DATASETS_CACHE)
        own_cache = Path(cache).expanduser().absolute() / CACHE_NAME
        built = {"where": prebuilt, "revision": revision, "token": token}
        self.loader = loader_of(built, config_name, options, own_cache, num_proc)
        self._is_as_published = prebuilt is None and revision is None and not self.loader.options.given
        super().__init__(
            cache_dir=cache, dataset_name=CACHE_NAME, config_name=config_name, features=features, **inherited
        )

    def _info(self) -> datasets.DatasetInfo:
        about = datasets.DatasetInfo(
            description=self.config.description,
            features=datasets.Features.from_arrow_schema(self.loader.pipeline.schema),
            homepage=HOMEPAGE,
            citation=filled("citation.bib"),
            license=self.loader.licence or "",
        )
        if self._is_as_published and (sizes := PUBLISHED_SIZES.get(str(self.loader.prebuilt.stored))):
            rows, about.download_size, about.dataset_size = sizes
            about.size_in_bytes = about.download_size + about.dataset_size
            about.splits = datasets.SplitDict()
            about.splits.add(datasets.SplitInfo("train", about.dataset_size, rows))
        return about

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(name, {"split": name}) for name in self.split_names()]

    def _generate_tables(self, split: str) -> Iterator[tuple[int, pa.Table]]:
        return enumerate(self.as_table(batch) for _, batch in self.rows(split).reading.batches())

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        return enumerate(row for _, table in self._generate_tables(split) for row in as_examples(table))


@takes([*READING_OPTIONS, *all_options()])
def load_dataset(
    name: str,
    *,
    prebuilt: StrPath | None = None,
    split: str | datasets.Split | list[str] | None = None,
    streaming: bool = False,
    revision: str | None = None,
    token: str | bool | None = None,
    cache_dir: StrPath | None = None,
    features: datasets.Features | None = None,
    num_proc: int | None = None,
    keep_in_memory: bool | None = None,
    download_config: datasets.DownloadConfig | None = None,
    download_mode: datasets.DownloadMode | str | None = None,
    verification_mode: datasets.VerificationMode | str | None = None,
    **options: Any,
) -> datasets.Dataset | datasets.DatasetDict | datasets.IterableDataset | datasets.IterableDatasetDict:
    """As `datasets.load_dataset`, for the config `name`.

    With `raw_dir` (or `tmx` and `crawl`, or `store`) the rows are regenerated. Otherwise they are read from
    `prebuilt`, a folder or a repository, by default the published one.
    The other named keywords mean what they do in `datasets`.
    """
    token = download_config.token if token is None and download_config else token
    builder = ParaCrawlContext(name, cache_dir, prebuilt, revision, token, features, num_proc, **options)
    if streaming:
        rows = builder.streamed(split, download_mode)
    else:
        rows = builder.loaded(
            split,
            in_memory=bool(keep_in_memory),
            download_config=download_config,
            download_mode=download_mode,
            verification_mode=verification_mode,
            num_proc=num_proc,
        )
    builder.loader.tell_of_report()
    return rows
