"""Reading a dataset repository: one folder's listing, whole files, and byte ranges."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants, hf_hub_download, hf_hub_url
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import build_hf_headers, get_session, hf_raise_for_status

from paracrawl_builder.files.commit import committed
from paracrawl_builder.files.remote import RemoteFile
from paracrawl_builder.hub.client import hub_call, status_of

Token = str | bool | None


def _cache_of(repo: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=repo, repo_type="dataset")


def list_folder(
    repo: str, revision: str | None, folders: list[str], other: str, token: Token
) -> tuple[str, dict[str, int], bool]:
    """The commit, the files' sizes in the first of `folders` that has any, and whether the file `other` exists."""
    api = HfApi(token=token)
    info = hub_call(repo, lambda: api.dataset_info(repo, revision=revision, timeout=30), attempts=4)
    commit = str(info.sha)

    def sizes(folder: str) -> dict[str, int]:
        try:
            tree = api.list_repo_tree(repo, folder, repo_type="dataset", revision=commit)
            return {each.path: each.size for each in tree if isinstance(each, RepoFile)}
        except Exception as error:
            if status_of(error) != 404:
                raise
            return {}

    # Files are fetched by commit, which leaves the cache no note of what the branch was; offline, that is needed.
    if revision != commit and ".." not in (revision or ""):
        with suppress(PermissionError), committed(_cache_of(repo) / "refs" / (revision or "main")) as partial:
            partial.write_text(commit)
    found: dict[str, int] = next(filter(None, (hub_call(repo, lambda f=f: sizes(f)) for f in folders)), {})  # type: ignore[misc]
    return commit, found, any(each.rfilename == other for each in info.siblings or ())


def cached_snapshot(repo: str, revision: str | None) -> Path:
    reference = _cache_of(repo) / "refs" / (revision or "main")
    return _cache_of(repo) / "snapshots" / (reference.read_text() if reference.exists() else revision or "main")


def fetch(repo: str, commit: str | None, path: str, token: Token, force: bool = False) -> str:
    options: dict[str, Any] = {"revision": commit, "token": token, "force_download": force}
    return hub_call(repo, lambda: hf_hub_download(repo, path, repo_type="dataset", **options))


class HubFile(RemoteFile):
    """Each read is one ranged request, with no cache and no thread."""

    def __init__(self, repo: str, commit: str | None, path: str, size: int, token: Token) -> None:
        super().__init__(hf_hub_url(repo, path, repo_type="dataset", revision=commit), size)
        self._repo, self._headers = repo, build_hf_headers(token=token)

    def _range(self, wanted: int) -> bytes:
        def request() -> bytes:
            headers = self._headers | {"Range": f"bytes={self.position}-{self.position + wanted - 1}"}
            response = get_session().get(self.url, headers=headers, timeout=60)
            hf_raise_for_status(response)
            if len(response.content) != wanted:
                raise ConnectionError(f"asked for {wanted} bytes and got {len(response.content)}")
            return response.content

        return hub_call(self._repo, request, attempts=10)
