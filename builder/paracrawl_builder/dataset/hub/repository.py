"""A repository that is being written to: what it holds, and commits that are made once whatever the network does."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_session
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

from paracrawl_builder.core.groups import stretches
from paracrawl_builder.dataset.entry import REPORT, Entry, from_report
from paracrawl_builder.dataset.folder import CARD
from paracrawl_builder.dataset.hub.client import hub_call
from paracrawl_builder.dataset.hub.files import files_in
from paracrawl_builder.errors import InputError, RunError
from paracrawl_builder.files.patience import response_of, status_of
from paracrawl_builder.files.records import parsed_record

# The Hub wants under 100 files in a commit. It also limits the commits an hour, so they are not much smaller.
COMMIT_FILES, _COMMIT_BYTES = 96, 50 << 30
_ALREADY_DONE = (404, 409, 412)  # what it answers to a commit that it has just made

Content = Path | bytes
Changes = Mapping[str, Content | None]  # by path; None deletes


@dataclass(frozen=True)
class State:
    """Of a repository, at one commit. By default, of one that does not exist yet."""

    commit: str | None = None
    is_private: bool = True
    files: dict[str, RepoFile] = field(default_factory=dict)
    card: str = ""
    entries: list[Entry] = field(default_factory=list)


class Repository:
    def __init__(self, name: str, token: str | None) -> None:
        self.name, self.api = name, HfApi(token=token)
        self._hash_of = cache(_hash_of)

    def state(self, is_brief: bool = False) -> State:
        return hub_call(self.name, self._state, is_brief)

    def _state(self) -> State:
        try:
            info = self.api.dataset_info(self.name)
        except Exception as error:
            if status_of(error) not in (401, 404):
                raise
            return State()
        files = files_in(self.api, self.name, info.sha)
        with TemporaryDirectory() as folder:
            fetch = partial(
                self.api.hf_hub_download, self.name, repo_type="dataset", revision=info.sha, cache_dir=folder
            )
            texts = {name: Path(fetch(name)).read_text(encoding="utf-8") for name in (CARD, REPORT) if name in files}
        report = texts.get(REPORT) and parsed_record(texts[REPORT], f"{self.name}/{REPORT}")
        entries = from_report(report, self.name) if REPORT in texts else []
        return State(info.sha, bool(info.private), files, texts.get(CARD, ""), entries)

    def create(self, is_private: bool) -> None:
        hub_call(
            self.name, lambda: self.api.create_repo(self.name, repo_type="dataset", private=is_private, exist_ok=True)
        )

    def validate_card(self, text: bytes) -> None:
        """The Hub itself would do so only with the last commit."""

        def ask() -> None:
            url, body = f"{self.api.endpoint}/api/validate-yaml", {"content": text.decode(), "repoType": "dataset"}
            try:
                hf_raise_for_status(get_session().post(url, json=body, headers=build_hf_headers(token=self.api.token)))
            except Exception as error:
                if status_of(error) != 400:
                    raise
                reason = getattr(error, "server_message", None) or response_of(error).text
                raise InputError(f"The Hub refuses the card, so nothing was uploaded: {reason}") from error

        hub_call(self.name, ask)

    def still_to_do(self, changes: Changes, files: Mapping[str, RepoFile]) -> Changes:
        return {path: content for path, content in changes.items() if not self._is_same(content, files.get(path))}

    def _is_same(self, content: Content | None, remote: RepoFile | None) -> bool:
        if content is None or remote is None:
            return content is None and remote is None
        if remote.size != size_of(content):
            return False
        if remote.lfs:
            return self._hash_of(content, "sha256") == remote.lfs.sha256
        if xet_hash := getattr(remote, "xet_hash", None):
            return self._hash_of(content, "xet") == xet_hash
        return self._hash_of(content, "git") == remote.blob_id

    def commit(self, changes: Changes, message: str, parent: str | None = None) -> None:
        """A commit can succeed after the Hub has answered with a time-out, so a second attempt looks first.

        With a `parent`, it fails instead of overwriting what someone else has changed meanwhile.
        """
        attempts = 0

        def has_landed() -> bool:
            return not self.still_to_do(changes, files_in(self.api, self.name, None))

        def attempt() -> None:
            nonlocal attempts
            attempts += 1
            if attempts > 1 and has_landed():
                return
            options: dict[str, Any] = {"commit_message": message, "repo_type": "dataset", "parent_commit": parent}
            try:
                self.api.create_commit(self.name, [_operation(*each) for each in changes.items()], **options)
            except Exception as error:
                if status_of(error) in _ALREADY_DONE and has_landed():
                    return
                if status_of(error) == 412:
                    raise RunError(f"{self.name} was changed meanwhile. Run the same command again.") from error
                if type(error) is ValueError:  # as the client reports a refusal of single files
                    raise RunError(f"The Hub refused an upload to {self.name}. {error}") from error
                raise

        hub_call(self.name, attempt)


def in_commits(changes: Changes) -> Iterator[Changes]:
    """Each within the Hub's limit, and not so large that a kill costs much."""
    paths, least = list(changes), _COMMIT_BYTES // COMMIT_FILES
    for part in stretches(np.array([max(size_of(changes[path]), least) for path in paths], np.int64), _COMMIT_BYTES):
        yield {path: changes[path] for path in paths[part]}


def size_of(content: Content | None) -> int:
    return content.stat().st_size if isinstance(content, Path) else len(content or b"")


def _operation(path: str, content: Content | None) -> Any:
    return CommitOperationDelete(path) if content is None else CommitOperationAdd(path, content)


def _hash_of(content: Content, kind: str) -> str | None:
    if kind == "sha256":
        return CommitOperationAdd("file", content).upload_info.sha256.hex()
    if kind == "git":
        data = content.read_bytes() if isinstance(content, Path) else content
        return hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
    try:
        from hf_xet import hash_files
    except ImportError:  # on some platforms, and in old releases; the Hub then notices the copy
        return None
    return hash_files([str(content)])[0].hash if isinstance(content, Path) else None
