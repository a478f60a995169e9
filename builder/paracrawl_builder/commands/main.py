"""`paracrawl-context`. Until a command is named, only the standard library is loaded."""

import argparse
import difflib
import errno
import gc
import importlib
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import NoReturn

from paracrawl_builder import __version__
from paracrawl_builder.errors import OptionError, ParaCrawlError, logger, printable

COMMANDS = {
    "demo": "build a small made-up sample and show it",
    "build": "build configs from a TMX and a crawl into a dataset folder",
    "show": "print rows for a person to read",
    "info": "list the configs of a folder or a repository, with their rows and bytes",
    "download": "fetch a pair's TMX and crawl from ParaCrawl",
    "publish": "upload a built folder to the Hugging Face Hub",
    "verify": "check the files of a built folder or a store",
    "cache": "show what a store or the cache holds, and free it",
    "export": "write a config in a trainer's format",
    "testset": "give a test set the columns of the context views",
    "score": "turn a model's scores for a contrastive set into accuracy",
    "clean": "merge, normalise, deduplicate and filter sentence pairs",
    "pivot": "make a new pair by machine-translating one side of another",
    "titles": "convert a Wikipedia titles file to Moses files",
}


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="paracrawl-context", description="Sentence pairs with the text around them.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, about in COMMANDS.items():
        command = commands.add_parser(
            name, help=about, description=f"{about[0].upper()}{about[1:]}.", allow_abbrev=False
        )
        if arguments[:1] == [name]:
            _load_arrow()
            module = importlib.import_module(f"paracrawl_builder.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            _refuse_misspelt_flags(command, arguments[1:])
    return parser.parse_args(arguments or ["--help"])


def _refuse_misspelt_flags(command: argparse.ArgumentParser, words: list[str]) -> None:
    """Before argparse complains of what is then missing, or of the flag's value."""
    flags = [flag for action in command._actions for flag in action.option_strings]
    for word in takewhile(lambda word: word != "--", words):
        if re.fullmatch(r"--[\w-]+", flag := word.partition("=")[0]) and flag not in flags:
            close = difflib.get_close_matches(flag, flags, 1)
            hint = f"did you mean {close[0]}?" if close else "see --help"
            _fail(f"unrecognized arguments: {flag}; {hint}", 2)


def main(words: list[str]) -> None:
    _run(parse(words))


def _run(arguments: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with _handlers():
            arguments.run(arguments)
        sys.stdout.flush()
    except ParaCrawlError as error:
        _fail(str(error), 2 if isinstance(error, OptionError) else 1)
    except KeyboardInterrupt:
        _fail("stopped. Finished work is kept: the same command goes on from there.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(f"{error}. Make room and run the same command again: finished work is kept.", 1)
        _fail(f"{error}. If that may pass, run the same command again: finished work is kept.", 1)


class _Printer(logging.Handler):
    """What a run says of itself belongs to its output; warnings do not."""

    def emit(self, record: logging.LogRecord) -> None:
        stream = sys.stdout if record.levelno == logging.INFO else sys.stderr
        with suppress(BrokenPipeError):  # the work goes on if its reader has left
            print(printable(record.getMessage()), file=stream, flush=True)


@contextmanager
def _handlers() -> Iterator[None]:
    """None is left behind, since the caller may be a program that goes on."""
    printer, level = _Printer(), logger.level
    callers_handler = signal.signal(signal.SIGTERM, _interrupt)
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, callers_handler)
        logger.removeHandler(printer)
        logger.setLevel(level)


def program() -> None:
    """As `main`, for a process of its own. The collector would find nothing among modules, and little among arrays."""
    gc.disable()
    arguments = parse(sys.argv[1:])
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    _run(arguments)
    gc.freeze()  # nor need it look through everything once more at exit


def _load_arrow() -> None:
    """Without what costs every process time and memory here and serves none: BLAS threads, and pandas."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # one heap for all, which gives memory back
    import pyarrow

    # Arrow tries to import pandas when it makes its first array, and remembers a failure.
    sys.meta_path.insert(0, _NoPandas)
    try:
        pyarrow.array([0])
    finally:
        sys.meta_path.remove(_NoPandas)


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ImportError(name)


def _interrupt(number: int, frame: object) -> NoReturn:
    raise KeyboardInterrupt


def _fail(message: str, status: int) -> NoReturn:
    print(f"paracrawl-context: {printable(message)}", file=sys.stderr)
    sys.exit(status)
