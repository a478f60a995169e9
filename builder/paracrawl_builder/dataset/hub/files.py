"""Reading one commit of a dataset repository: its listing, whole files, footers and byte ranges."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from huggingface_hub import HfApi, constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import build_hf_headers

from paracrawl_builder.core.keys import digest
from paracrawl_builder.dataset.hub.client import explained, hub_call
from paracrawl_builder.errors import Unreachable
from paracrawl_builder.files.cache import FOOTERS
from paracrawl_builder.files.commit import committed, write_text
from paracrawl_builder.files.http import TIMEOUT, get, read_range
from paracrawl_builder.files.parquet import Footer
from paracrawl_builder.files.patience import status_of
from paracrawl_builder.files.records import read_memo, write_json

Token = str | bool | None
_EXPIRED = (400, 401, 403, 404, 410)  # what storage services answer to an old address
_FRESH_ADDRESSES = 5  # that are tried in a row; each could expire before it is used
_addresses: dict[tuple["Commit", str], str] = {}  # Only asking for one counts towards the Hub's rate limit.


@dataclass(frozen=True)
class Commit:
    repo: str
    sha: str
    cache: Path
    token: Token = field(repr=False)
    is_reachable: bool = True  # False if it is known only from the cache; then nothing waits for the Hub

    @classmethod
    def listed(cls, repo: str, revision: str | None, token: Token, cache: Path) -> tuple["Commit", dict[str, int]]:
        """With the size of every file."""
        api = HfApi(token=token)
        info = hub_call(repo, lambda: api.dataset_info(repo, revision=revision, timeout=30), is_brief=True)
        commit = cls(repo, str(info.sha), cache, token)
        sizes = {path: file.size for path, file in hub_call(repo, lambda: files_in(api, repo, commit.sha)).items()}
        with suppress(OSError):  # a cache that cannot be written costs only the loading without a network
            write_json(commit._kept("listing"), sizes)
            if revision != commit.sha and ".." not in (revision or ""):
                write_text(_reference(repo, revision), commit.sha)
        return commit, sizes

    @classmethod
    def cached(cls, repo: str, revision: str | None, token: Token, cache: Path) -> tuple["Commit", dict[str, int]]:
        """As `listed`, from what an earlier load has left."""
        reference = _reference(repo, revision)
        commit = cls(repo, reference.read_text() if reference.exists() else revision or "", cache, token, False)
        snapshot = Path(commit.downloaded_path(""))
        files = (path for path in snapshot.rglob("*") if commit.sha and path.is_file())
        downloaded = {path.relative_to(snapshot).as_posix(): path.stat().st_size for path in files}
        return commit, read_memo(commit._kept("listing")) or downloaded

    def downloaded_path(self, path: str) -> str:
        return str(_hub_cache_of(self.repo) / "snapshots" / self.sha / path)

    def download(self, path: str, force: bool = False) -> Path:
        options: dict[str, Any] = {"revision": self.sha, "token": self.token, "force_download": force}
        download = partial(hf_hub_download, self.repo, path, repo_type="dataset", **options)
        return Path(hub_call(self.repo, download, is_brief=not self.is_reachable))

    def footer(self, path: str, size: int) -> Footer:
        """Kept on disk, since every worker needs it, and again in each epoch."""
        kept, where = self._kept(path), f"{self.repo}/{path}"
        with suppress(OSError):
            checksum, _, data = kept.read_bytes().partition(b" ")
            if (footer := Footer(data, where)).checksum.encode() == checksum:
                return footer
        footer = Footer.read(partial(self.read, path), size, where)
        with suppress(OSError), committed(kept) as file:
            file.write_bytes(footer.checksum.encode() + b" " + footer.data)
        return footer

    def read(self, path: str, start: int, end: int) -> bytes:
        if constants.HF_HUB_OFFLINE:
            raise Unreachable(f"The Hub cannot be reached for {self.repo} (offline mode is on).")
        with explained(self.repo):
            return read_range(f"{self.repo}/{path}", partial(self._request, path), start, end, not self.is_reachable)

    def _request(self, path: str, headers: Mapping[str, str]) -> requests.Response:
        for _ in range(_FRESH_ADDRESSES):
            address = _addresses.get((self, path)) or self._resolve(path)
            try:
                return self._get(address, headers)
            except requests.HTTPError as error:
                if status_of(error) not in _EXPIRED:
                    raise
                if _addresses.get((self, path)) == address:  # or another thread has renewed it
                    _addresses.pop((self, path), None)
        return self._get(self._resolve(path), headers)

    def _resolve(self, path: str) -> str:
        url = hf_hub_url(self.repo, path, repo_type="dataset", revision=self.sha)
        # Without `Accept`, the client asks for Xet's description of the file instead of an address.
        address = get_hf_file_metadata(url, self.token, timeout=TIMEOUT, headers={"Accept": "*/*"}).location
        _addresses[self, path] = address
        return address

    def _get(self, address: str, headers: Mapping[str, str]) -> requests.Response:
        """The token goes to the Hub itself, never to the host of a signed address."""
        is_hub = urlsplit(address)[:2] == urlsplit(constants.ENDPOINT)[:2]
        return get(address, {**(build_hf_headers(token=self.token) if is_hub else {}), **headers})

    def _kept(self, name: str) -> Path:
        return self.cache / FOOTERS / digest(self.repo, self.sha, name)


def files_in(api: HfApi, repo: str, commit: str | None) -> dict[str, RepoFile]:
    tree = api.list_repo_tree(repo, repo_type="dataset", recursive=True, revision=commit)
    return {each.path: each for each in tree if isinstance(each, RepoFile)}


def _hub_cache_of(repo: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=repo, repo_type="dataset")


def _reference(repo: str, revision: str | None) -> Path:
    """Files are fetched by commit, which leaves the Hub's cache no note of what the branch was."""
    return _hub_cache_of(repo) / "refs" / (revision or "main")
