"""Errors that are the user's to act on. The command line prints them without a traceback."""

import importlib
import logging
import re
from types import ModuleType

logger = logging.getLogger("paracrawl_context")


class ParaCrawlError(Exception):
    """The message names the cause and, where there is one, the remedy."""


class OptionError(ParaCrawlError, ValueError):
    """A config name or an option is wrong, or cannot be honoured by the source."""


class InputError(ParaCrawlError):
    """An input is missing, damaged as a whole, or past a limit."""


class DamagedFile(InputError):
    """A file that this package wrote is missing, or is not as it was written. Never a failure to read it."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path} is damaged or cut off: {self.cause}. Build it again from its inputs, or copy it again."


class RunError(ParaCrawlError):
    """The machine, the cluster or the network failed; the same command can be run again."""


class Unreachable(RunError, ConnectionError):
    """A server does not answer, or is not to be asked."""


class MissingExtraError(ParaCrawlError, ImportError):
    """An optional dependency is not installed."""


def printable(text: str) -> str:
    """Control characters from the data must not reach a terminal."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "\ufffd", text)


def import_extra(module: str, extra: str, instead: str = "") -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{module} is not installed. In your clone of paracrawl-context, run: pip install ".[{extra}]"'
            + (f"\nOr {instead}." if instead else "")
        ) from error
