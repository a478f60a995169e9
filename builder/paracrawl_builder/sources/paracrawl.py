"""Fetching a pair's raw files from ParaCrawl into the layout that `--raw` reads."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from paracrawl_builder.errors import InputError, RunError
from paracrawl_builder.files.commit import locked
from paracrawl_builder.files.records import read_memo, write_json
from paracrawl_builder.files.remote import RemoteFile, exists, public_url
from paracrawl_builder.files.source import Source
from paracrawl_builder.languages import base_code, main_code, short_code
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.raw import DOWNLOAD_RECORD

_TMX_PATHS = (
    "release9/{0}/{0}.tmx.gz",
    "bonus/{0}.tmx.gz",
    "bonus/{0}-v1.tmx.gz",
    "ebay/{0}.bicleaner07.tmx.gz",
    "MaCoCu-{0}.tmx.gz",  # for a mirror: ParaCrawl does not host these
)
_CRAWL_FILES = ("url.gz", "text.gz")
_COLLECTIONS = ("GWB-20191109192916", "hieu", "marta", "philipp", "wide00006", "wide00015", "wide00016")


@dataclass(frozen=True)
class Offered:
    files: list[Source]  # labelled with their paths in RAW
    absent: list[str]  # collections, with the language that they lack


def find_files(pair: Pair, base: str, collections: tuple[str, ...]) -> Offered:
    base = base.rstrip("/")
    own, main = (list(map(code, pair.languages)) for code in (base_code, main_code))
    names = list(dict.fromkeys("-".join(map(short_code, codes[::step])) for codes in (own, main) for step in (1, -1)))
    urls = [f"{base}/{path.format(name)}" for path in _TMX_PATHS for name in names]
    if not (tmx := next(filter(exists, urls), None)):
        others = ", ".join(path.format(names[0]) for path in _TMX_PATHS[1:])
        raise InputError(f"There is no TMX for {pair} at {urls[0]}, nor at {others}, in either direction")
    files, absent = [Source.at(tmx, f"{pair}.tmx.gz")], []
    for collection in collections or _COLLECTIONS:
        found = len(files)
        for spellings in dict.fromkeys(zip(own, main, strict=True)):
            crawl = next(filter(None, (_crawl_files(base, collection, code) for code in dict.fromkeys(spellings))), [])
            files += crawl
            if not crawl:
                absent.append(f"{collection}/{spellings[0]}")
        if collections and found == len(files):
            raise InputError(f"The collection {collection} does not exist for {pair} under {base}/monolingualv9/")
    if len(files) == 1:
        raise InputError(f"No collection exists for {pair} under {base}/monolingualv9/")
    return Offered(files, absent)


def _crawl_files(base: str, collection: str, code: str) -> list[Source]:
    urls = {
        f"crawl/{collection}/{code}/{name}": f"{base}/monolingualv9/{collection}/{code}/{name}" for name in _CRAWL_FILES
    }
    return [Source.at(url, label) for label, url in urls.items()] if all(map(exists, urls.values())) else []


def _partial(raw: Path, file: Source) -> Path:
    """Named for the version on the server, so that parts of two versions are never joined."""
    return (raw / file.label).with_name(f".{Path(file.label).name}.{file.identity}.part")


def missing_bytes(raw: Path, file: Source) -> int:
    target, partial = raw / file.label, _partial(raw, file)
    if target.exists():
        recorded = (read_memo(raw / DOWNLOAD_RECORD) or {}).get(file.label)
        if target.stat().st_size == file.size and (not recorded or recorded["version"] == file.identity):
            return 0
        if not recorded:
            raise InputError(f"{target} is there already and differs from the server's file. Move it away first.")
    # A part that has every byte still has to be checked and renamed.
    return max(file.size - (partial.stat().st_size if partial.exists() else 0), 1)


def fetch_files(raw: Path, files: list[Source], progress: bool) -> None:
    with locked(raw):
        missing = {file: size for file in files if (size := missing_bytes(raw, file))}
        if (needed := sum(missing.values())) > (free := shutil.disk_usage(raw).free):
            raise RunError(
                f"{raw} has {free:,} bytes free, and {needed:,} are needed. Choose fewer --collections, "
                "or let `build` stream the crawl from its URL with --crawl."
            )
        with tqdm(total=needed, unit="B", unit_scale=True, disable=not (progress and needed)) as bar:
            for file in missing:
                _fetch(raw, file, bar)


def _fetch(raw: Path, file: Source, bar: tqdm) -> None:
    partial = _partial(raw, file)
    partial.parent.mkdir(parents=True, exist_ok=True)
    for other in set(partial.parent.glob(f".{Path(file.label).name}.*.part")) - {partial}:
        other.unlink()
    with partial.open("ab") as local:
        for block in RemoteFile(file.location, file.size).blocks(local.tell()):
            local.write(block)
            local.flush()
            bar.update(len(block))
    file.check_unchanged()
    if (size := partial.stat().st_size) != file.size:
        partial.unlink()
        raise RunError(f"{file.label} came to {size:,} bytes, not {file.size:,}. Run the same command again.")
    partial.replace(raw / file.label)
    record = {file.label: {"url": public_url(file.location), "size": file.size, "version": file.identity}}
    write_json(raw / DOWNLOAD_RECORD, (read_memo(raw / DOWNLOAD_RECORD) or {}) | record)
