"""Files behind a URL, through fsspec. Every request is retried, so a stream goes on where it broke."""

import io
from collections.abc import Callable
from typing import Any, TypeVar

import fsspec
from tenacity import Retrying, retry_if_not_exception_type, stop_after_attempt, wait_exponential

from paracrawl_builder.errors import InputError, MissingExtraError, OptionError, RunError

ATTEMPTS = 10
T = TypeVar("T")


def filesystem(url: str, **settings: Any) -> tuple[Any, str]:
    try:
        return fsspec.core.url_to_fs(url, **settings)
    except ImportError as error:
        hint = 'in your clone of paracrawl-context, run: pip install ".[s3]"' if url.startswith("s3") else error
        raise MissingExtraError(f"{url} needs a package that is not installed: {hint}") from error
    except ValueError as error:
        raise OptionError(f"{url}: {error}") from error


def retried(url: str, request: Callable[[], T]) -> T:
    """Raises FileNotFoundError only if the server says so."""

    def attempt() -> T:
        try:
            return request()
        except FileNotFoundError as error:
            # fsspec reports any failed HTTP request as a missing file; the cause tells them apart.
            cause = error.__cause__
            if not url.startswith("http") or cause is None or isinstance(cause, FileNotFoundError):
                raise
            # S3 answers 403 for a missing key in a bucket that cannot be listed.
            if getattr(cause, "status", None) in (403, 404, 410):
                raise
            raise ConnectionError(cause) from error

    final = (FileNotFoundError, PermissionError, ValueError, KeyboardInterrupt, SystemExit)
    retrying = Retrying(
        retry=retry_if_not_exception_type(final),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(0.1, max=30),
        reraise=True,
    )
    try:
        return retrying(attempt)
    except FileNotFoundError:
        raise
    except (PermissionError, ValueError) as error:
        raise InputError(f"{url} cannot be read: {error}") from error
    except Exception as error:
        raise RunError(f"{url} failed {ATTEMPTS} times ({error!r}). Run the same command again to go on.") from error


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
    """Reads by byte ranges. Wrap it in a buffer of `BLOCK` bytes."""

    BLOCK = 8 << 20

    def __init__(self, url: str, size: int, **settings: Any) -> None:
        self.url, self.size, self.position, self._settings = url, size, 0, settings
        self.file: Any = None
        self.step = self.BLOCK

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self.size - self.position)
        if wanted <= 0:
            return 0
        data = retried(self.url, lambda: self._fetch(wanted))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)

    def _fetch(self, wanted: int) -> bytes:
        if self.file is None:
            fs, path = filesystem(self.url, **self._settings)
            self.file = fs.open(path, "rb", cache_type="none")
        self.file.seek(self.position)
        # A connection that keeps breaking may never carry a whole block: ask for less until one holds.
        step, self.step = self.step, max(min(self.step, wanted) // 4, 1 << 12)
        data = self.file.read(min(wanted, step))
        self.step = min(2 * step, self.BLOCK)
        if not data:
            raise ConnectionError("the server sent nothing")
        return data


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
            return fs.ls(path, detail=True, **({} if url.startswith("http") else {"refresh": True}))
        except Exception as error:
            if isinstance(error, FileNotFoundError) or getattr(error, "status", None) == 403:
                return []
            raise

    entries = (each for each in retried(url, request) if each["name"].rstrip("/") != path.rstrip("/"))
    return {each["name"].rstrip("/").rpartition("/")[2]: each["type"] == "directory" for each in entries}
