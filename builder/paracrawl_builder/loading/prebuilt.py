"""The Parquet shards of one config, in a folder or on the Hub."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.keys import digest
from paracrawl_builder.files.parquet import read_shard
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import PUBLISHED_CONFIGS, PUBLISHED_REPO, SPLITS, Config
from paracrawl_builder.output.entry import REPORT, Entry, from_report
from paracrawl_builder.output.folder import OutFolder

_SHARD = re.compile(r"(\w+)-(\d+)-of-(\d+)(?:-\w+)?\.parquet")
INSTEAD = (
    "Without the Hub, load a built or downloaded folder with prebuilt=FOLDER, or regenerate the rows with raw_dir=RAW."
)

Token = str | bool | None


@dataclass(frozen=True)
class Shard:
    path: str  # local, or within the repo
    size: int
    repo: str | None = None
    commit: str | None = None
    token: Token = field(default=None, repr=False)

    @contextmanager
    def opened(self) -> Iterator[Path | io.RawIOBase]:
        try:
            if self.repo is None:
                yield Path(self.path)
            else:
                from paracrawl_builder.hub.files import HubFile

                with HubFile(self.repo, self.commit, self.path, self.size, self.token) as file:
                    yield file
        except (pa.ArrowInvalid, OSError) as error:
            if isinstance(error, ConnectionError):
                raise
            raise InputError(f"{self.path} is damaged or cut off ({error}). Build or download it again.") from error

    def batches(self) -> Iterator[pa.RecordBatch]:
        with self.opened() as file:
            for batch in read_shard(file):
                yield batch.rename_columns(_mended(batch.schema).names)

    def schema(self) -> pa.Schema:
        with self.opened() as file:
            return _mended(pq.read_schema(file))

    def downloaded(self, force: bool) -> "Shard":
        if self.repo is None:
            return self
        from paracrawl_builder.hub.files import fetch

        return Shard(fetch(self.repo, self.commit, self.path, self.token, force), self.size)


def _mended(schema: pa.Schema) -> pa.Schema:
    """One early upload of eng-rus named a column `$rus_context`."""
    return pa.schema([(each.name.removeprefix("$"), each.type) for each in schema])


@dataclass(frozen=True)
class Prebuilt:
    splits: dict[str, list[Shard]]
    key: str
    entry: Entry | None  # how it was made, if by this package

    @classmethod
    def find(
        cls, config: Config, where: "str | os.PathLike[str] | None", revision: str | None = None, token: Token = None
    ) -> "Prebuilt":
        if where is None and str(config) not in PUBLISHED_CONFIGS:
            raise OptionError(
                f"{config} is not among the published configs (eng with deu, fra, ces, pol or rus; src_contexts, "
                "trg_contexts or both_contexts). Regenerate it with raw_dir=RAW, or name a build with prebuilt=."
            )
        name = os.path.expanduser(os.fspath(PUBLISHED_REPO if where is None else where))
        if where is not None and os.path.isdir(name):
            if revision:
                raise OptionError(f"revision is for a repository, and {name} is a folder")
            return cls.in_folder(config, Path(name))
        if isinstance(where, os.PathLike) or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@.+)?", name):
            raise InputError(f"{name} is neither a folder nor a repository name such as user/dataset")
        repo, _, named = name.partition("@")
        return cls.on_hub(config, repo, revision or named or None, token)

    @classmethod
    def in_folder(cls, config: Config, folder: Path) -> "Prebuilt":
        paths = next(filter(None, (sorted((folder / name).glob("*.parquet")) for name in _folders(config))), [])
        sources, entries = [Source.at(path) for path in paths], OutFolder(folder).entries()
        splits = _by_split([Shard(each.location, each.size) for each in sources], config, folder, entries)
        return cls(splits, digest([each.identity for each in sources]), _entry(entries, config))

    @classmethod
    def on_hub(cls, config: Config, repo: str, revision: str | None, token: Token) -> "Prebuilt":
        from paracrawl_builder.hub.client import Unreachable
        from paracrawl_builder.hub.files import cached_snapshot, fetch, list_folder

        try:
            commit, sizes, has_report = list_folder(repo, revision, _folders(config), REPORT, token)
            report = json.loads(Path(fetch(repo, commit, REPORT, token)).read_bytes()) if has_report else None
        except Unreachable as error:
            try:
                snapshot = cached_snapshot(repo, revision)
                return replace(cls.in_folder(config, snapshot), key=digest(repo, snapshot.name))
            except (InputError, OSError):
                raise Unreachable(f"{error} No whole copy of {config} is in the cache. {INSTEAD}") from error
        entries = from_report(report, repo) if isinstance(report, dict) and "made_by" in report else []
        shards = [Shard(path, size, repo, commit, token) for path, size in sorted(sizes.items())]
        return cls(_by_split(shards, config, repo, entries), digest(repo, commit), _entry(entries, config))

    def schema(self) -> pa.Schema:
        return next(iter(self.splits.values()))[0].schema()


def _folders(config: Config) -> list[str]:
    """Ours, and the one that `push_to_hub` makes for a config of this name."""
    return [config.folder, str(config)]


def _entry(entries: list[Entry], config: Config) -> Entry | None:
    fitting = [entry for entry in entries if entry.config == str(config)]
    return min(fitting, key=lambda entry: "train" not in entry.splits, default=None)


def _by_split(shards: list[Shard], config: Config, where: object, entries: list[Entry]) -> dict[str, list[Shard]]:
    splits: dict[str, list[Shard]] = {}
    totals: dict[str, set[int]] = {}
    for shard in shards:
        if named := _SHARD.fullmatch(os.path.basename(shard.path)):
            splits.setdefault(named[1], []).append(shard)
            totals.setdefault(named[1], set()).add(int(named[3]))
    if not splits:
        present = f". It has {', '.join(dict.fromkeys(entry.config for entry in entries))}" if entries else ""
        raise InputError(f"{where} has no {config}: there are no shards in {config.folder}{present}")
    for split in {*splits, *(name for entry in entries if entry.config == str(config) for name in entry.splits)}:
        if totals.get(split) != {len(splits.get(split, ()))}:
            raise InputError(f"{where} does not have every shard of {config}'s {split} split. Build or copy it again.")
    return dict(sorted(splits.items(), key=lambda each: (*SPLITS, each[0]).index(each[0])))
