"""What a folder or a repository holds: its shards, and what its report or its card says of them."""

import glob
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paracrawl_builder.core.keys import digest
from paracrawl_builder.dataset.card import split_card
from paracrawl_builder.dataset.entry import REPORT, Entry, from_report
from paracrawl_builder.dataset.folder import CARD, OutFolder
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.errors import InputError, OptionError, Unreachable
from paracrawl_builder.files.records import read_json
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import PUBLISHED_REPO, SPLITS, Config

if TYPE_CHECKING:
    from paracrawl_builder.dataset.hub.files import Commit

REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*(@.+)?")
_SHARD = re.compile(r"(?P<split>\w+)-\d+-of-(?P<total>\d+)(?:-\w+)?\.parquet")
_FEW_FOOTERS = 8  # are read just to count the rows, if nothing records them
_INSTEAD = (
    "Without the Hub, load a built or downloaded folder with prebuilt=FOLDER, or regenerate the rows with raw_dir=RAW."
)


@dataclass(frozen=True)
class ListedSplit:
    shards: tuple[Shard, ...]
    rows: int | None  # None if only many footers could tell
    arrow_bytes: int | None  # as recorded

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.shards)


@dataclass(frozen=True)
class Listing:
    name: str
    shards: dict[str, Shard]  # by their paths in it
    entries: list[Entry]  # if this package has made it
    read_card: Callable[[], str]
    commit: "Commit | None" = None
    unreachable: str | None = None  # why, if it is known only from the cache

    @classmethod
    def of(cls, where: "str | os.PathLike[str] | None", revision: str | None, token: Any, cache: Path) -> "Listing":
        """`where` is None for the published repository."""
        name = os.path.expanduser(os.fspath(PUBLISHED_REPO if where is None else where))
        if where is not None and os.path.isdir(name):
            if revision:
                raise OptionError(f"revision is for a repository, and {name} is a folder")
            return cls._of_folder(Path(name).absolute())
        if isinstance(where, os.PathLike) or not REPOSITORY.fullmatch(name):
            raise InputError(f"{name} is neither a folder nor a repository name such as user/dataset")
        repo, _, own_revision = name.partition("@")
        return cls._of_repository(repo, revision or own_revision or None, token, cache)

    @classmethod
    def _of_folder(cls, folder: Path) -> "Listing":
        out = OutFolder(folder)
        entries = out.entries()
        names = (name for depth in ("*", "*/*") for name in glob.glob(f"{depth}/*.parquet", root_dir=folder))
        shards = {name: Shard(str(folder / name), 0, None) for name in names}
        recorded = {name: out.shard(entry, name) for entry in entries for name in entry.files}
        shards |= {name: shard for name, shard in recorded.items() if os.path.exists(shard.local_path)}
        return cls(str(folder), shards, entries, out.card_text)

    @classmethod
    def _of_repository(cls, repo: str, revision: str | None, token: Any, cache: Path) -> "Listing":
        from paracrawl_builder.dataset.hub.files import Commit

        unreachable = None
        try:
            commit, sizes = Commit.listed(repo, revision, token, cache)
        except Unreachable as error:
            (commit, sizes), unreachable = Commit.cached(repo, revision, token, cache), str(error)
        report = read_json(commit.download(REPORT)) if REPORT in sizes else None
        entries = from_report(report, repo) if isinstance(report, dict) and "made_by" in report else []
        shards = {path: Shard(path, size, None, commit=commit) for path, size in sizes.items()}
        for entry in entries:
            for name in entry.files:
                if path := next((each for each in (f"{entry.staging}/{name}", name) if each in sizes), None):
                    shards[name] = replace(entry.shard(name), path=path, commit=commit)
        read_card = partial(_card_of, commit) if CARD in sizes else str
        return cls(repo, shards, entries, read_card, commit, unreachable)

    @cached_property
    def configs(self) -> list[Config]:
        """Those that have a record, or shards in their place or where `push_to_hub` puts them."""
        folders = {os.path.dirname(name) for name in self.shards if _SHARD.fullmatch(os.path.basename(name))}
        found = {Config.parse(entry.config) for entry in self.entries}
        for folder in folders:
            with suppress(OptionError):
                config = Config.parse(".".join(reversed(folder.split("/"))))
                found |= {config} if folder in (config.folder, str(config)) else set()
        return sorted(found)

    def entries_of(self, config: Config) -> list[Entry]:
        """That of the training rows first."""
        own = (entry for entry in self.entries if entry.config == str(config))
        return sorted(own, key=lambda entry: "train" not in entry.splits)

    def key(self, shards: list[Shard]) -> str:
        if self.commit:
            return digest(self.commit.repo, self.commit.sha)
        recorded = {checksum for entry in self.entries for checksum in entry.checksums.values()}
        return digest([shard.checksum if shard.checksum in recorded else Source.at(shard.path) for shard in shards])

    def splits(self, config: Config) -> dict[str, ListedSplit]:
        names = self._shard_names(config)
        recorded = {split: about for entry in self.entries_of(config) for split, about in entry.splits.items()}
        shards = {split: tuple(self.shards[name].pinned() for name in own) for split, own in names.items()}
        sizes = {split: (about["rows"], about["bytes"]) for split, about in recorded.items()}
        sizes = sizes or self._sizes_on_card(config, sum(shard.size for own in shards.values() for shard in own))
        return {
            split: ListedSplit(shards[split], *(sizes.get(split) or (_counted(shards[split]), None)))
            for split in [*SPLITS, *names]
            if split in names
        }

    def require_configs(self) -> list[Config]:
        if not self.configs:
            self._refuse(
                "its listing", f"{self.name} is not a dataset that paracrawl-context can read: it has no shards"
            )
        return self.configs

    def _refuse(self, missing: object, message: str) -> None:
        if self.unreachable:
            raise Unreachable(f"{self.unreachable} No whole copy of {missing} is in the cache. {_INSTEAD}")
        raise InputError(message)

    def _shard_names(self, config: Config) -> dict[str, list[str]]:
        """By what is recorded. Where nothing is, as in the published repository, by the files' names."""
        if config not in self.configs:
            others = f". It has {', '.join(map(str, self.configs))}" if self.configs else ""
            self._refuse(config, f"{self.name} has no {config}: there are no shards in {config.folder}{others}")
        splits = {
            split: list(each["files"]) for entry in self.entries_of(config) for split, each in entry.splits.items()
        }
        totals = {split: {len(names)} for split, names in splits.items()}
        ours, pushed = ([n for n in self.shards if os.path.dirname(n) == at] for at in (config.folder, str(config)))
        for name in () if splits else sorted(ours or pushed):
            if named := _SHARD.fullmatch(os.path.basename(name)):
                splits.setdefault(named["split"], []).append(name)
                totals.setdefault(named["split"], set()).add(int(named["total"]))
        for split, names in splits.items():
            missing = [name for name in names if name not in self.shards]
            if missing or totals[split] != {len(names)}:
                which = f", such as {missing[0]}" if missing else ""
                lacks = f"{self.name} does not have every shard of {config}'s {split} split{which}."
                self._refuse(config, f"{lacks} Build or copy it again.")
        return splits

    @cached_property
    def _card_infos(self) -> Any:
        with suppress(InputError):
            return split_card(self.read_card())[0].get("dataset_info")
        return None

    def _sizes_on_card(self, config: Config, size: int) -> dict[str, tuple[int, int]]:
        """Rows and bytes by split. A card that states another size for the files is out of date."""
        for info in self._card_infos if isinstance(self._card_infos, list) else [self._card_infos]:
            with suppress(KeyError, TypeError, ValueError):
                if (info["config_name"], info["download_size"]) == (str(config), size):
                    return {
                        each["name"]: (int(each["num_examples"]), int(each["num_bytes"])) for each in info["splits"]
                    }
        return {}


def _card_of(commit: "Commit") -> str:
    return commit.download(CARD).read_text(encoding="utf-8", errors="replace")


def _counted(shards: tuple[Shard, ...]) -> int | None:
    return sum(shard.rows for shard in shards) if sum(shard.is_remote for shard in shards) <= _FEW_FOOTERS else None
