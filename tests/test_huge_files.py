"""A scan of a huge gzip file goes on within the file."""

import base64
import gzip
import io
import os
import random
import signal

import pytest
from isal import isal_zlib

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.lines import read_marked_lines
from paracrawl_builder.files.seek_points import SeekPoint, inflated_from
from paracrawl_builder.files.source import Source
from support.corpus import entry, rows
from support.huge import SMALL, env_with_small_limits, packed, write_sparse
from support.running import command, start
from support.servers import FileServer

pytestmark = pytest.mark.exhaustive
CONFIG = "eng-deu.both_contexts"
MEMBERS = {"one": [10**9], "many": [30_000], "mixed": [500, 2_500_000, 40_000, 40_000, 900_000]}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, value in SMALL.items():
        monkeypatch.setattr(name, value)


def text_of(chance):
    """With repeats that reach far back, every byte value, and stretches that gzip stores as they are."""
    words = [base64.b64encode(chance.randbytes(chance.randrange(1, 40))) + b"\xc3\xa4" for _ in range(3000)]
    lines = [b" ".join(chance.choices(words, k=chance.choice([0, 3, 400]))) for _ in range(1200)]
    lines[chance.randrange(1200)] = chance.randbytes(600_000).replace(b"\n", b" ").replace(b"\r", b" ")
    return b"first\n" + b"\n".join(lines) + b"\n"


@pytest.mark.parametrize("members", MEMBERS)
@pytest.mark.parametrize(("level", "threads"), [(1, 1), (6, 2), (9, 4), (0, 1)])
def test_from_any_seek_point_the_rest_is_the_same(members, level, threads):
    text = text_of(random.Random(level))
    data = packed(text, MEMBERS[members], level) + bytes(level)  # some tools pad with zeros

    def read_from(point):
        file = io.BytesIO(data)
        file.seek(point.offset)
        return list(inflated_from(file, len(data), point, threads))

    def joined(items):
        return b"".join(each for each in items if isinstance(each, bytes))

    items = read_from(SeekPoint(0))
    points = [number for number, each in enumerate(items) if isinstance(each, SeekPoint)]
    assert joined(items) == text
    assert len(points) >= len(data) // 900_000 > 0
    for number in points[:: 1 + threads]:
        assert joined(read_from(items[number])) == joined(items[number:])


@pytest.mark.parametrize("members", MEMBERS)
def test_from_any_bookmark_the_lines_are_the_same(tmp_path, members):
    text = text_of(random.Random(1))
    (tmp_path / "text.gz").write_bytes(packed(text + b"unended", MEMBERS[members]))

    def read_from(bookmark):
        return list(read_marked_lines(Source.at(tmp_path / "text.gz"), 1 << 20, 1, lambda share: None, bookmark))

    bookmarks, expected = (
        [lines.bookmark for lines in read_from(None) if lines.bookmark],
        (text + b"unended").split(b"\n"),
    )
    assert len(bookmarks) > 2
    for bookmark in bookmarks:
        batches = read_from(bookmark)
        assert batches[0].first == bookmark.line
        assert [line for lines in batches for line in lines.split()] == expected[bookmark.line :]
        assert all(lines.bookmark.line == lines.first for lines in batches if lines.bookmark)


@pytest.mark.parametrize("members", MEMBERS)
def test_damage_anywhere_is_noticed(tmp_path, members):
    chance, path = random.Random(2), tmp_path / "text.gz"
    text = text_of(chance)
    data = packed(text, MEMBERS[members])
    for place in [*chance.sample(range(100, len(data)), 8), len(data) - 6]:
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 16]) + data[place + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"text\.gz is (corrupt|cut off)"):
                list(read_marked_lines(Source.at(path), 1 << 20, 1, lambda share: None, None))


@pytest.mark.parametrize(("members", "is_saved_part_damaged"), [("one", False), ("many", False), ("mixed", True)])
def test_a_killed_scan_over_http_reads_little_again(cli, raw, out, tmp_path, members, is_saved_part_damaged):
    size, env = write_sparse(raw, MEMBERS[members]).stat().st_size, env_with_small_limits(tmp_path / "limits")
    cli("build", CONFIG, "--raw", raw, "--out", tmp_path / "whole")
    starts = []

    def kill_at(share):
        def fault(request):
            if request.route.endswith("eng/text.gz") and "Range" in request.headers:
                starts.append(int(request.headers["Range"].removeprefix("bytes=").partition("-")[0]))
                if starts[-1] > share * size:
                    os.killpg(process.pid, signal.SIGKILL)

        return fault

    with FileServer(raw) as server:
        words = ("build", CONFIG, "--raw", server.url, "--collections", "one", "--out", out, "--quiet")
        for share in (0.4, 0.8):
            server.fault = kill_at(share)
            process = start(*words, env=env)
            assert process.wait(120) == -signal.SIGKILL
        if is_saved_part_damaged:
            next(path for path in out.glob(".store/pages/*/.*.saved/*") if not path.suffix).write_bytes(b"other")
        server.fault, starts[:] = kill_at(2), []
        command(*words, env=env)
    assert min(starts) == 0 if is_saved_part_damaged else 0.6 * size < min(starts) < 0.8 * size
    assert (rows(out), entry(out)["counts"]) == (rows(tmp_path / "whole"), entry(tmp_path / "whole")["counts"])
    assert list(out.glob(".store/pages/*/.*")) == []
    assert "is whole" in cli("verify", out)


def test_an_error_that_is_not_a_codecs_is_not_called_damage(tmp_path, monkeypatch):
    def interrupted(*_):
        raise TypeError("raised by a signal's handler")

    (tmp_path / "text.gz").write_bytes(gzip.compress(b"text\n"))
    monkeypatch.setattr("paracrawl_builder.files.source._StoredBytes.readinto", interrupted)
    with pytest.raises(TypeError, match="handler"):
        list(Source.at(tmp_path / "text.gz").blocks())


def test_a_stretch_that_ends_within_a_long_block_gives_no_wrong_point(monkeypatch):
    """ISA-L writes blocks of over 100 KB, and rapidgzip lists the part of one that it got through."""
    chance = random.Random(0)
    text = b" ".join(
        chance.choices([chance.randbytes(chance.randrange(1, 6)).hex().encode() for _ in range(2000)], k=10**6)
    )
    data = isal_zlib.compress(text, 1, 31)
    monkeypatch.setattr("paracrawl_builder.files.seek_points._CHUNK", 512 << 10)
    for stretch in range(1_200_000, 1_500_000, 20_011):
        monkeypatch.setattr("paracrawl_builder.files.seek_points.STRETCH", stretch)
        items = list(inflated_from(io.BytesIO(data), len(data), SeekPoint(0), 1))
        assert b"".join(each for each in items if isinstance(each, bytes)) == text
        assert any(isinstance(each, SeekPoint) for each in items)
