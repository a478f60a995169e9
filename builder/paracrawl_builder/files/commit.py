"""Writing so that a kill leaves the old state or the new one, and one writer at a time."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from paracrawl_builder.errors import OptionError, logger

PARTIAL = ".partial"


def partial_name(path: Path) -> Path:
    """A hidden sibling that no other process uses."""
    return path.with_name(f".{path.name}.{os.urandom(6).hex()}{PARTIAL}")


@contextmanager
def committed(path: Path, unless: Callable[[], object] = bool) -> Iterator[Path]:
    """Yields a name to write a file or folder to. It becomes `path` only if the block succeeds, and not `unless`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial, is_in_place = partial_name(path), False
    try:
        yield partial
        if unless():
            return
        old = _set_aside(path) if partial.is_dir() and os.path.lexists(path) else None
        partial.replace(path)
        is_in_place = True
        if old:
            _delete(old)
    finally:
        if not is_in_place:
            _delete(partial)


def write_text(path: Path, text: str, durable: bool = False) -> None:
    with committed(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="surrogateescape")  # a user's bytes go back as they came
        if durable:
            sync(partial)


def sync(path: Path) -> None:
    """Waits until a file's content would outlast a power cut."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def is_read_only(folder: Path) -> bool:
    return folder.exists() and not os.access(folder, os.W_OK)


def link(path: Path, target: Path) -> None:
    """Gives a file a second name, so that the task that made it stays whole until OUT has recorded it."""
    try:
        os.link(path, target)
    except FileNotFoundError:
        raise
    except OSError:  # a file system without hard links
        shutil.copyfile(path, target)


def remove(path: Path) -> None:
    """Renames first, so that a half-deleted folder never stands under its real name."""
    _delete(_set_aside(path))


def remove_partials(folder: Path) -> None:
    """Clears what killed writers left. Call it under the folder's lock."""
    for path in list(folder.glob(f".*{PARTIAL}")):
        remove(path)


def _set_aside(path: Path) -> Path:
    aside = partial_name(path.with_name("old"))
    with suppress(FileNotFoundError):
        path.rename(aside)
    return aside


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits for any other build that is using `folder`. One that is read-only cannot be locked."""
    if is_read_only(folder):
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        logger.warning("Waiting for another build that is using %s", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def claim(folder: Path, marker: str, kind: str, besides: Path | None = None) -> None:
    """Refuses a folder that holds visible files but not our marker: they are someone else's."""
    if folder.exists() and not folder.is_dir():
        raise OptionError(f"{folder} is a file, so it cannot be the {kind}")
    others = sorted(path.name for path in folder.glob("[!.]*") if path != besides)
    if others and not (folder / marker).exists():
        raise OptionError(
            f"{folder} holds other files, such as {', '.join(others[:3])}, and is no {kind} "
            "of paracrawl-context. Nothing was changed: choose a new or empty folder."
        )
