"""The Parquet shards of one config, in a folder or on the Hub."""

import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.entry import REPORT, Entry, from_report
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.records import read_json
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import PUBLISHED_CONFIGS, PUBLISHED_REPO, SIDES, SPLITS, Config
from paracrawl_builder.rows.pipeline import Offer
from paracrawl_builder.views.registry import sentence_names, view_of

REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*(@.+)?")
_SHARD = re.compile(r"(?P<split>\w+)-\d+-of-(?P<total>\d+)(?:-\w+)?\.parquet")
_INSTEAD = (
    "Without the Hub, load a built or downloaded folder with prebuilt=FOLDER, or regenerate the rows with raw_dir=RAW."
)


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
        if isinstance(self.where, os.PathLike) or not REPOSITORY.fullmatch(name):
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
            stored = file.metadata.schema.to_arrow_schema()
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
        out = OutFolder(folder)
        entries = out.entries()
        recorded = {name: out.shard(entry, name) for entry in self._own(entries) for name in entry.files}
        paths = (path for name in self._folders for path in (folder / name).glob("*.parquet"))
        present = {str(path.relative_to(folder)): Shard(str(path), 0, None) for path in paths}
        present |= {name: shard for name, shard in recorded.items() if os.path.exists(shard.local_path)}
        splits = self._by_split(present, folder, entries)
        unrecorded = [shard for shards in splits.values() for shard in shards if not shard.checksum]
        key = digest([shard.checksum or Source.at(shard.path) for shards in splits.values() for shard in shards])
        pinned = {shard.path: shard.pinned() for shard in unrecorded}
        splits = {name: [pinned.get(shard.path, shard) for shard in shards] for name, shards in splits.items()}
        return FoundShards(splits, key, self._own(entries))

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
        checksums = {name: each for entry in entries for name, each in entry.checksums.items()}
        paths = [path for path in sizes if os.path.dirname(path) in self._folders]
        present = {
            path: Shard(path, sizes[path], checksums.get(path), None, repo, commit, self.token) for path in paths
        }
        return FoundShards(self._by_split(present, repo, entries), digest(repo, commit), self._own(entries))

    @property
    def _folders(self) -> list[str]:
        """Ours, and the one that `push_to_hub` makes for a config of this name."""
        return [self.config.folder, str(self.config)]

    def _own(self, entries: list[Entry]) -> list[Entry]:
        own = (entry for entry in entries if entry.config == str(self.config))
        return sorted(own, key=lambda entry: "train" not in entry.splits)

    def _by_split(self, present: dict[str, Shard], where: object, entries: list[Entry]) -> dict[str, list[Shard]]:
        """By what is recorded. Where nothing is, as in the published repository, by the files' names."""
        splits = {split: list(about["files"]) for entry in self._own(entries) for split, about in entry.splits.items()}
        ours = [name for name in present if name.startswith(self.config.folder)]
        totals = {split: {len(names)} for split, names in splits.items()}
        for name in () if splits else sorted(ours or present):
            if named := _SHARD.fullmatch(os.path.basename(name)):
                splits.setdefault(named["split"], []).append(name)
                totals.setdefault(named["split"], set()).add(int(named["total"]))
        if not splits:
            others = f". It has {', '.join(dict.fromkeys(entry.config for entry in entries))}" if entries else ""
            raise InputError(f"{where} has no {self.config}: there are no shards in {self.config.folder}{others}")
        for split, names in splits.items():
            missing = [name for name in names if name not in present]
            if missing or totals[split] != {len(names)}:
                which = f", such as {missing[0]}" if missing else ""
                raise InputError(
                    f"{where} does not have every shard of {self.config}'s {split} split{which}. "
                    "Build or copy it again."
                )
        return {split: [present[name] for name in splits[split]] for split in [*SPLITS, *splits] if split in splits}
