"""Calls to the Hub: tried again while the fault may pass, and explained when it will not."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from huggingface_hub import constants
from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled

from paracrawl_builder.errors import InputError, OptionError, ParaCrawlError, RunError, Unreachable
from paracrawl_builder.files.patience import cause_of, causes_of, may_pass, patiently, response_of, status_of

T = TypeVar("T")
_ABOUT_THE_TOKEN = (
    "The repository does not exist, or the token is missing, wrong or lacks the right. "
    "Run `hf auth login`, or set HF_TOKEN."
)


def hub_call(repo: str, call: Callable[[], T], is_brief: bool = False) -> T:
    with explained(repo):
        return patiently(f"A request to the Hub for {repo}", call, is_brief)


@contextmanager
def explained(repo: str) -> Iterator[None]:
    try:
        yield
    except ParaCrawlError:
        raise
    except HFValidationError as error:
        raise OptionError(f"{repo!r} is neither a folder nor a repository name such as user/dataset") from error
    except Exception as error:
        status = status_of(error)
        if status in (401, 403):
            raise InputError(f"The Hub refused access to {repo} ({status}). {_refusal(error)}") from error
        if status == 404:
            raise InputError(
                f"The Hub has no dataset {repo}, no such revision of it, or none that the token may see."
            ) from error
        if may_pass(error) or any(isinstance(each, OfflineModeIsEnabled) for each in causes_of(error)):
            cause = "offline mode is on" if constants.HF_HUB_OFFLINE else cause_of(error)
            raise Unreachable(f"The Hub cannot be reached for {repo} ({cause}).") from error
        if status:
            raise RunError(f"The Hub rejected a request for {repo} ({status}). {_reason(error)}".strip()) from error
        raise


def _refusal(error: BaseException) -> str:
    """A full quota and a gated repository are no fault of the token."""
    reason, code = _reason(error), response_of(error).headers.get("X-Error-Code")
    is_token_at_fault = not reason or (status_of(error) == 401 and code != "GatedRepo")
    return f"{reason} {_ABOUT_THE_TOKEN}".strip() if is_token_at_fault else reason


def _reason(error: BaseException) -> str:
    messages = [getattr(each, "server_message", None) for each in causes_of(error)]
    said = next(filter(None, messages), None) or response_of(error).headers.get("X-Error-Message")
    return f"It says: {' '.join(said.split()).rstrip('.')}." if said else ""
