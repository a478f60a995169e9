"""Setting an upload against the private storage that the Hub grants."""

from contextlib import suppress

from paracrawl_builder.dataset.hub.repository import Repository, State
from paracrawl_builder.files.disk import shown_size

FREE_QUOTA, PAID_QUOTA = 100 * 10**9, 10**12


def quota_line(repository: Repository, state: State, added: int, is_reachable: bool) -> str:
    owner, in_account = repository.name.partition("/")[0], _private_bytes(repository) if is_reachable else None
    in_repository = sum(file.size for file in state.files.values())
    used, holder = (in_repository, "the repository holds") if in_account is None else (in_account, f"{owner} uses")
    total = used + added
    if total <= FREE_QUOTA:
        verdict = f"within the {shown_size(FREE_QUOTA)} of a free account"
    else:
        verdict = (
            f"over the {shown_size(FREE_QUOTA)} of a free account, where the Hub would stop the upload. A paid one has "
            f"{shown_size(PAID_QUOTA)} or more, and what is published with --public does not count"
        )
    return f"Private storage quota: {holder} {shown_size(used)}. With this it is {shown_size(total)}, {verdict}."


def _private_bytes(repository: Repository) -> int | None:
    """Only newer clients can ask, and only with a token that may see the owner's settings."""
    owner, api = repository.name.partition("/")[0], repository.api
    with suppress(Exception):
        repositories = api.list_user_repos(None if api.whoami()["name"] == owner else owner)
        return sum(each.storage for each in repositories if each.visibility == "private")
    return None
