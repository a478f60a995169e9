"""Reading a dataset repository: one folder's listing, whole files, and byte ranges."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants, hf_hub_download
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.hf_api import RepoFile

from paracrawl_builder.dataset.hub.client import hub_call
from paracrawl_builder.files.commit import committed

Token = str | bool | None


def _cache_of(repo: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=repo, repo_type="dataset")


def repository_url(repo: str, commit: str, path: str) -> str:
    """As fsspec takes it, through `HfFileSystem`."""
    return f"hf://datasets/{repo}@{commit}/{path}"


def list_files_of(repo: str, revision: str | None, token: Token) -> tuple[str, dict[str, int]]:
    """The commit, and the size of every file."""
    api = HfApi(token=token)
    commit = str(hub_call(repo, lambda: api.dataset_info(repo, revision=revision, timeout=30), attempts=4).sha)
    # Files are fetched by commit, which leaves the cache no note of what the branch was; offline, that is needed.
    if revision != commit and ".." not in (revision or ""):
        with suppress(PermissionError), committed(_cache_of(repo) / "refs" / (revision or "main")) as partial:
            partial.write_text(commit)
    return commit, {path: file.size for path, file in hub_call(repo, lambda: files_in(api, repo, commit)).items()}


def files_in(api: HfApi, repo: str, commit: str | None) -> dict[str, RepoFile]:
    tree = api.list_repo_tree(repo, repo_type="dataset", recursive=True, revision=commit)
    return {each.path: each for each in tree if isinstance(each, RepoFile)}


def cached_snapshot(repo: str, revision: str | None) -> Path:
    reference = _cache_of(repo) / "refs" / (revision or "main")
    return _cache_of(repo) / "snapshots" / (reference.read_text() if reference.exists() else revision or "main")


def fetch(repo: str, commit: str | None, path: str, token: Token, force: bool = False) -> str:
    options: dict[str, Any] = {"revision": commit, "token": token, "force_download": force}
    return hub_call(repo, lambda: hf_hub_download(repo, path, repo_type="dataset", **options))
