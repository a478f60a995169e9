"""The Parquet shards of one config, in a folder or on the Hub."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.entry import REPORT, Entry, from_report
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.commit import read_json
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import PUBLISHED_CONFIGS, PUBLISHED_REPO, SIDES, SPLITS, Config
from paracrawl_builder.rows.pipeline import Offer
from paracrawl_builder.views.registry import sentence_names, view_of

_SHARD = re.compile(r"(?P<split>\w+)-\d+-of-(?P<total>\d+)(?:-\w+)?\.parquet")
_INSTEAD = (
    "Without the Hub, load a built or downloaded folder with prebuilt=FOLDER, or regenerate the rows with raw_dir=RAW."
)


@dataclass(frozen=True)
class Shard:
    path: str  # local, or within the repo
    size: int
    repo: str | None = None
    commit: str = ""
    token: str | bool | None = field(default=None, repr=False)

    @contextmanager
    def opened(self) -> Iterator[Path | io.RawIOBase]:
        try:
            if self.repo is None:
                yield Path(self.path)
            else:
                from paracrawl_builder.dataset.hub.files import repository_url
                from paracrawl_builder.files.remote import RemoteFile

                with RemoteFile(repository_url(self.repo, self.commit, self.path), self.size, token=self.token) as file:
                    yield file
        except (pa.ArrowInvalid, OSError) as error:
            raise InputError(f"{self.path} is damaged or cut off ({error}). Build or download it again.") from error

    def downloaded(self, force: bool) -> "Shard":
        if self.repo is None:
            return self
        from paracrawl_builder.dataset.hub.files import fetch

        return Shard(fetch(self.repo, self.commit, self.path, self.token, force), self.size)


@dataclass(frozen=True)
class FoundShards:
    splits: dict[str, list[Shard]]
    key: str
    entries: list[Entry]  # of this config, if this package has made it; that of the training rows first


@dataclass(frozen=True)
class Prebuilt:
    """Nothing is looked for until it is needed, so that the published configs can be described offline."""

    config: Config
    where: "str | os.PathLike[str] | None" = None  # None for the published repository
    revision: str | None = None
    token: str | bool | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        view_of(self.config)
        if self.where is None and str(self.config) not in PUBLISHED_CONFIGS:
            raise OptionError(
                f"{self.config} is not among the published configs (eng with deu, fra, ces, pol or rus; src_contexts, "
                "trg_contexts or both_contexts). Regenerate it with raw_dir=RAW, or name a build with prebuilt=."
            )

    @cached_property
    def found(self) -> FoundShards:
        name = os.path.expanduser(os.fspath(PUBLISHED_REPO if self.where is None else self.where))
        if self.where is not None and os.path.isdir(name):
            if self.revision:
                raise OptionError(f"revision is for a repository, and {name} is a folder")
            return self._in_folder(Path(name))
        if isinstance(self.where, os.PathLike) or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@.+)?", name):
            raise InputError(f"{name} is neither a folder nor a repository name such as user/dataset")
        repo, _, revision = name.partition("@")
        return self._on_hub(repo, self.revision or revision or None)

    @cached_property
    def offer(self) -> Offer:
        view = view_of(self.config)
        if self.where is None:
            columns = view.columns(Options())
            return Offer(columns, view.final_names(columns.names, self.config.pair), Options())
        with next(iter(self.found.splits.values()))[0].opened() as file:
            stored = pq.read_schema(file)
        neutral = view.neutral_names(stored.names, self.config.pair)
        if not set(SIDES) <= set(neutral):
            raise InputError(f"{self.where} has {self.config} without the columns {sentence_names(self.config)}")
        columns = pa.schema(zip(neutral, stored.types, strict=True))
        made = Options(self.found.entries[0].origin.options if self.found.entries else {})
        return Offer(columns, view.final_names(neutral, self.config.pair), made)

    @property
    def licence(self) -> str | None:
        if self.where is None:
            return "cc0-1.0"
        return self.found.entries[0].origin.licence if self.found.entries else None

    def is_test_set(self, split: str) -> bool:
        for entry in self.found.entries:
            if split in entry.splits:
                return entry.origin.kind == "testset"
        return split != "train" and view_of(self.config).may_hold_test_sets

    def _in_folder(self, folder: Path) -> FoundShards:
        sources = [Source.at(path) for name in self._folders for path in (folder / name).glob("*.parquet")]
        shards = [Shard(each.location, each.size) for each in sources]
        return self._found(
            shards, folder, OutFolder(folder).entries(), digest(sorted(each.identity for each in sources))
        )

    def _on_hub(self, repo: str, revision: str | None) -> FoundShards:
        from paracrawl_builder.dataset.hub.client import Unreachable
        from paracrawl_builder.dataset.hub.files import cached_snapshot, fetch, list_files_of

        try:
            commit, sizes = list_files_of(repo, revision, self.token)
            report = read_json(Path(fetch(repo, commit, REPORT, self.token))) if REPORT in sizes else None
        except Unreachable as error:
            try:
                snapshot = cached_snapshot(repo, revision)
                return replace(self._in_folder(snapshot), key=digest(repo, snapshot.name))
            except (InputError, OSError):
                raise Unreachable(f"{error} No whole copy of {self.config} is in the cache. {_INSTEAD}") from error
        entries = from_report(report, repo) if isinstance(report, dict) and "made_by" in report else []
        own = [path for path in sizes if os.path.dirname(path) in self._folders]
        shards = [Shard(path, sizes[path], repo, commit, self.token) for path in own]
        return self._found(shards, repo, entries, digest(repo, commit))

    @property
    def _folders(self) -> list[str]:
        """Ours, and the one that `push_to_hub` makes for a config of this name."""
        return [self.config.folder, str(self.config)]

    def _found(self, shards: list[Shard], where: object, entries: list[Entry], key: str) -> FoundShards:
        ours = [shard for shard in shards if os.path.dirname(shard.path).endswith(self.config.folder)]
        splits: dict[str, list[Shard]] = defaultdict(list)
        totals: dict[str, set[int]] = defaultdict(set)
        for shard in sorted(ours or shards, key=lambda shard: shard.path):
            if named := _SHARD.fullmatch(os.path.basename(shard.path)):
                splits[named["split"]].append(shard)
                totals[named["split"]].add(int(named["total"]))
        if not splits:
            present = f". It has {', '.join(dict.fromkeys(entry.config for entry in entries))}" if entries else ""
            raise InputError(f"{where} has no {self.config}: there are no shards in {self.config.folder}{present}")
        own = sorted(
            (e for e in entries if e.config == str(self.config)), key=lambda entry: "train" not in entry.splits
        )
        for split in {*splits, *(name for entry in own for name in entry.splits)}:
            if totals[split] != {len(splits[split])}:
                raise InputError(
                    f"{where} does not have every shard of {self.config}'s {split} split. Build or copy it again."
                )
        return FoundShards(
            {name: splits[name] for name in dict.fromkeys([*SPLITS, *splits]) if name in splits}, key, own
        )
