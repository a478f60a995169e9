"""Trying a request again for as long as its failure may pass."""

import math
import os
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential

from paracrawl_builder.errors import OptionError, logger

T = TypeVar("T")
PATIENCE_VARIABLE = "PARACRAWL_CONTEXT_PATIENCE"
_PATIENCE = 40 * 60  # seconds
_BRIEFLY = 2  # seconds
_BETWEEN_WARNINGS = 60  # seconds
_backoff = wait_exponential(0.25, max=30)
_last_warned: dict[str, float] = {}  # by cause


def patiently(what: str, call: Callable[[], T], is_brief: bool = False) -> T:
    """`is_brief` is for a first contact, where silence more likely means that there is no network at all.

    A server that says how long to wait is obeyed even then.
    """
    patience = _patience()

    def pause(state: RetryCallState) -> float:
        return _asked_pause(_error_of(state)) or _backoff(state)

    def gives_up(state: RetryCallState) -> bool:
        limit = min(_BRIEFLY, patience) if is_brief and not _asked_pause(_error_of(state)) else patience
        return (state.seconds_since_start or 0) >= limit

    def warn(state: RetryCallState) -> None:
        cause, is_asked = cause_of(_error_of(state)), _asked_pause(_error_of(state))
        if (is_asked or not is_brief) and time.monotonic() - _last_warned.get(cause, -math.inf) > _BETWEEN_WARNINGS:
            _last_warned[cause] = time.monotonic()
            then = f"Waiting {pause(state):.0f} s, as asked" if is_asked else "Trying again"
            logger.warning(f"{what} failed ({cause}). {then}; giving up after {patience / 60:.0f} minutes.")

    return Retrying(retry=retry_if_exception(may_pass), stop=gives_up, wait=pause, before_sleep=warn, reraise=True)(
        call
    )


def may_pass(error: BaseException) -> bool:
    if status := status_of(error):
        return status in (408, 429) or status >= 500
    is_final = isinstance(error, (FileNotFoundError, PermissionError))
    if is_final or any(type(each).__name__ == "OfflineModeIsEnabled" for each in causes_of(error)):
        return False
    return isinstance(error, Exception) and any(map(_is_of_the_network, causes_of(error)))


def _is_of_the_network(error: BaseException) -> bool:
    """The errors of these libraries share no base class."""
    module, name = type(error).__module__, type(error).__name__
    if module.startswith("botocore"):  # whose other errors are about credentials and arguments
        return bool(re.search("Connect|Timeout|Read|Stream|ClientError", name))
    is_of_http = module.startswith(("httpx", "httpcore", "requests", "urllib3", "aiohttp"))
    return isinstance(error, (ConnectionError, TimeoutError)) or (is_of_http and not isinstance(error, ValueError))


def causes_of(error: BaseException | None) -> list[BaseException]:
    return [error, *causes_of(error.__cause__ or error.__context__)] if error else []


def response_of(error: BaseException) -> Any:
    responses = (getattr(each, "response", None) for each in causes_of(error))
    return next((each for each in responses if hasattr(each, "status_code")), None)


def status_of(error: BaseException) -> int | None:
    of_aiohttp = (getattr(each, "status", None) for each in causes_of(error))
    return getattr(response_of(error), "status_code", None) or next(filter(None, of_aiohttp), None)


def cause_of(error: BaseException) -> str:
    """Without the error's text, which may hold a signed address."""
    return str(status_of(error) or type(error).__name__)


def _asked_pause(error: BaseException) -> float | None:
    """The Hub says `RateLimit: "resolvers";r=0;t=SECONDS`, and others `Retry-After: SECONDS`."""
    headers = getattr(response_of(error), "headers", {})
    window = re.search(r"\br\s*=\s*0\s*;\s*t\s*=\s*(\d+)", headers.get("RateLimit", ""))
    seconds = window[1] if window and status_of(error) == 429 else headers.get("Retry-After", "")
    return min(int(seconds) + 1, _PATIENCE) if seconds.isdecimal() and int(seconds) else None


def _error_of(state: RetryCallState) -> BaseException:
    error = state.outcome and state.outcome.exception()
    assert error, "only a failure is tried again"
    return error


def _patience() -> int:
    seconds = os.environ.get(PATIENCE_VARIABLE) or str(_PATIENCE)
    if not seconds.isdecimal():
        raise OptionError(f"{PATIENCE_VARIABLE} must be a whole number of seconds, not {seconds!r}")
    return int(seconds)
