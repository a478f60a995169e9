"""Treating small crawl files as huge ones, so that a scan of them saves as it goes."""

import base64
import gzip
import random

from support.corpus import site

SMALL = {
    "paracrawl_builder.files.source.MARKED_FROM": 0,
    "paracrawl_builder.files.source.REMOTE_MARKED_FROM": 0,
    "paracrawl_builder.files.seek_points.STRETCH": 400_000,
    "paracrawl_builder.files.seek_points._STRETCH_PER_THREAD": 10_000,
    "paracrawl_builder.files.seek_points._CHUNK": 64 << 10,
    "paracrawl_builder.files.seek_points.SPACING": 300_000,
    "paracrawl_builder.files.remote.RemoteFile.BLOCK": 50_000,
}


def env_with_small_limits(folder):
    """For every Python process that is started with it."""
    folder.mkdir(exist_ok=True)
    lines = [f"import {'.'.join(name.split('.')[:3])}; {name} = {value}\n" for name, value in SMALL.items()]
    (folder / "sitecustomize.py").write_text("".join(lines))
    return {"PYTHONPATH": str(folder)}


def packed(data, member_sizes, level=6):
    """As gzip members of these sizes, taken in turn until the data ends."""
    members, done = [], 0
    while done < len(data):
        size = member_sizes[len(members) % len(member_sizes)]
        members.append(gzip.compress(data[done : done + size], level))
        done += size
    return b"".join(members)


def write_sparse(raw, member_sizes):
    """A site whose English pages lie among 8 MB of others. Returns the file that has them."""
    corpus, chance = site(pages=40), random.Random(0)
    pages = list(corpus.eng.items())
    pages += [(f"https://other.example/{n}", base64.b64encode(chance.randbytes(3000)).decode()) for n in range(2000)]
    chance.shuffle(pages)
    corpus.eng = dict(pages)
    path = corpus.write(raw) / "crawl/one/eng/text.gz"
    path.write_bytes(packed(gzip.decompress(path.read_bytes()), member_sizes))
    return path
