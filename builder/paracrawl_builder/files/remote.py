"""Files behind a URL. Every request is tried again, so a stream goes on where it broke."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import fsspec
import fsspec.asyn

from paracrawl_builder.errors import InputError, MissingExtraError, OptionError, ParaCrawlError, Unreachable
from paracrawl_builder.files.ahead import mapped_ahead
from paracrawl_builder.files.http import get, read_range
from paracrawl_builder.files.patience import cause_of, may_pass, patiently

T = TypeVar("T")
_RANGES_AT_ONCE = 5
_answered: set[str] = set()  # hosts; silence from another more likely means a slip, or no network

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=fsspec.asyn.reset_lock)  # up to 2025.3, it would wait for its parent's thread


def filesystem(url: str) -> tuple[Any, str]:
    honouring_proxies = {"client_kwargs": {"trust_env": True}} if _is_http(url) else {}
    try:
        return fsspec.core.url_to_fs(url, **honouring_proxies)
    except ImportError as error:
        hint = 'in your clone of paracrawl-context, run: pip install ".[s3]"' if url.startswith("s3") else error
        raise MissingExtraError(f"{url} needs a package that is not installed: {hint}") from error
    except ValueError as error:
        raise OptionError(f"{url}: {error}") from error


def public_url(url: str) -> str:
    """Without the query and the user, which can hold a secret."""
    return "://".join(part.rpartition("@")[2] for part in url.partition("?")[0].split("://", 1))


def retried(url: str, request: Callable[[], T]) -> T:
    """Raises FileNotFoundError only if the server says so."""

    def attempt() -> T:
        try:
            return request()
        except FileNotFoundError as error:
            # fsspec reports any failed HTTP request as a missing file; the cause tells them apart.
            cause = error.__cause__
            if not _is_http(url) or cause is None or isinstance(cause, FileNotFoundError):
                raise FileNotFoundError(url) from None
            # S3 answers 403 for a missing key in a bucket that cannot be listed.
            if getattr(cause, "status", None) in (403, 404, 410):
                raise
            raise ConnectionError(cause) from cause

    host = urlsplit(url).netloc
    with _explained(url):
        result = patiently(f"A request for {public_url(url)}", attempt, is_brief=host not in _answered)
    _answered.add(host)
    return result


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ParaCrawlError):
        raise
    except Exception as error:
        if may_pass(error):
            raise Unreachable(
                f"{public_url(url)} cannot be reached ({cause_of(error)}). Run the same command again to go on."
            ) from error
        if isinstance(error, (OSError, ValueError)):
            raise InputError(f"{public_url(url)} cannot be read ({cause_of(error)}).") from error
        raise


def _is_http(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def describe(url: str) -> tuple[int, list[Any]]:
    """The size, and whatever the server offers that changes with the content."""
    fs, path = filesystem(url)
    fs.invalidate_cache(path)
    info = retried(url, lambda: fs.info(path))
    if info.get("size") is None:
        raise InputError(f"{url}: the server states no size, so a broken stream could not be continued. Download it.")
    stamps = ("ETag", "Last-Modified", "Content-MD5", "LastModified", "mtime", "generation")
    return info["size"], [url.partition("?")[0], *(str(info.get(stamp)) for stamp in stamps)]


class RemoteFile(io.RawIOBase):
    """While it is read from front to back, the next ranges are fetched side by side."""

    BLOCK = 8 << 20

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._position = url, size, 0
        self._blocks: Iterator[bytes] | None = None  # those after `_held`
        self._held = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position != self._position:
            self._position, self._blocks, self._held = position, None, memoryview(b"")
        return position

    def readinto(self, buffer: Any) -> int:
        if not self._held:
            self._blocks = self._blocks or self.blocks(self._position)
            self._held = memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._held))
        buffer[:size], self._held = self._held[:size], self._held[size:]
        self._position += size
        return size

    def close(self) -> None:
        self._blocks = None
        super().close()

    def blocks(self, start: int) -> Iterator[bytes]:
        _answered.add(urlsplit(self._url).netloc)  # it has, when it stated the size
        return mapped_ahead(self._block_at, range(start, self._size, self.BLOCK), _RANGES_AT_ONCE)

    def _block_at(self, start: int) -> bytes:
        end = min(start + self.BLOCK, self._size)
        if _is_http(self._url):
            with _explained(self._url):
                return read_range(public_url(self._url), partial(get, self._url), start, end)
        fs, path = filesystem(self._url)
        if len(block := retried(self._url, lambda: fs.cat_file(path, start=start, end=end))) != end - start:
            raise InputError(f"{public_url(self._url)} changed while it was being read. Run again once it is complete.")
        return block


def exists(url: str) -> bool:
    try:
        describe(url)
    except FileNotFoundError:
        return False
    return True


def listing(url: str) -> dict[str, bool]:
    """Whether each entry of a folder is a folder. Empty if it is missing, or the server lists nothing."""
    fs, path = filesystem(url + "/")

    def request() -> list[dict[str, Any]]:
        try:
            return fs.ls(path, detail=True, **({} if _is_http(url) else {"refresh": True}))
        except Exception as error:
            if isinstance(error, FileNotFoundError) or getattr(error, "status", None) == 403:
                return []
            raise

    entries = (each for each in retried(url, request) if each["name"].rstrip("/") != path.rstrip("/"))
    return {each["name"].rstrip("/").rpartition("/")[2]: each["type"] == "directory" for each in entries}
