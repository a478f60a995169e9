"""Calls to the Hub: retried while the fault may pass, and explained when it will not."""

from collections.abc import Callable
from typing import TypeVar

from huggingface_hub import constants
from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from paracrawl_builder.errors import InputError, OptionError, ParaCrawlError, RunError

T = TypeVar("T")


class Unreachable(RunError, ConnectionError):
    """The Hub does not answer, or is not to be asked."""


def _causes(error: BaseException | None) -> list[BaseException]:
    return [error, *_causes(error.__cause__ or error.__context__)] if error else []


def status_of(error: BaseException) -> int | None:
    statuses = (getattr(getattr(each, "response", None), "status_code", None) for each in _causes(error))
    return next(filter(None, statuses), None)


def _may_pass(error: BaseException) -> bool:
    if status := status_of(error):
        return status in (408, 429) or status >= 500
    # The client's releases use different HTTP libraries, whose errors share no base class.
    libraries = ("httpx", "httpcore", "requests", "urllib3")
    transport = any(
        type(each).__module__.startswith(libraries) or isinstance(each, ConnectionError) for each in _causes(error)
    )
    return transport and not constants.HF_HUB_OFFLINE


def hub_call(repo: str, call: Callable[[], T], attempts: int = 6) -> T:
    retrying = Retrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(attempts),
        wait=wait_exponential(0.25, max=30),
        reraise=True,
    )
    try:
        return retrying(call)
    except ParaCrawlError:
        raise
    except HFValidationError as error:
        raise OptionError(f"{repo!r} is neither a folder nor a repository name such as user/dataset") from error
    except Exception as error:
        status = status_of(error)
        if status in (401, 403):
            raise InputError(
                f"The Hub refused access to {repo} ({status}): it does not exist, or the token is missing, wrong or "
                "lacks the right. Run `hf auth login`, or set HF_TOKEN."
            ) from error
        if status == 404:
            raise InputError(
                f"The Hub has no dataset {repo}, no such revision of it, or none that the token may see."
            ) from error
        if _may_pass(error) or any(isinstance(each, OfflineModeIsEnabled) for each in _causes(error)):
            cause = "offline mode is on" if constants.HF_HUB_OFFLINE else status or type(error).__name__
            raise Unreachable(f"The Hub cannot be reached for {repo} ({cause}).") from error
        if status:
            raise RunError(f"The Hub rejected a request for {repo}: {error}") from error
        raise
