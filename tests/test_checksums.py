"""Damage to what this package wrote is noticed, named and mended."""

import errno
import random
import shutil

import pytest

from paracrawl_builder.commands.main import main
from paracrawl_builder.files import parquet
from paracrawl_context import ParaCrawlError, load_dataset
from support.corpus import rows, site

pytestmark = pytest.mark.exhaustive
CONFIG, DOCUMENTS = "eng-deu.both_contexts", "eng-deu.documents"
FLIPS_EACH = 25


def flip(path, chance):
    data = bytearray(path.read_bytes())
    data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    path.write_bytes(data)


def streamed(out):
    return list(load_dataset(CONFIG, prebuilt=out, split="train", streaming=True))


def files_in(folder):
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())


def outcome(capfd, *words):
    """The message if the command fails."""
    try:
        main([str(word) for word in words])
    except SystemExit:
        return capfd.readouterr().err
    return None


@pytest.mark.parametrize("seed", range(4))
def test_a_flipped_bit_in_a_folder_is_named_and_mended(cli, build, raw, out, seed):
    site(seed).write(raw)
    expected, chance = build(), random.Random(seed)
    (shard,) = out.glob("both_contexts/*/*")
    for _ in range(FLIPS_EACH):
        flip(path := chance.choice([shard, shard, shard, out / "report.json"]), chance)
        try:
            assert streamed(out) == expected
            assert path != shard, "every byte of a shard has a checksum"
        except ParaCrawlError as error:
            assert str(path) in str(error)
            assert str(path) in cli("verify", out, status=1)
            assert str(path) in cli("publish", out, "a/b", "--dry-run", status=1)
        build()
        assert streamed(out) == expected
        assert "is whole" in cli("verify", out)


@pytest.mark.parametrize("seed", range(4))
def test_a_flipped_bit_in_a_store_gives_the_right_rows_or_is_named_and_is_mended(cli, build, raw, out, capfd, seed):
    site(seed).write(raw)
    expected, chance, store, refusals = build(), random.Random(seed), out / ".store", 0
    for number in range(FLIPS_EACH):
        # Each kind of file as often as any other, however few there are of it.
        name = chance.choice(sorted({path.name for path in files_in(store)}))
        flip(path := chance.choice([path for path in files_in(store) if path.name == name]), chance)
        copy, other = shutil.copytree(store, out.parent / f"store{number}"), out.parent / f"out{number}"
        if message := outcome(capfd, "build", CONFIG, "--store", copy, "--out", other, "--quiet"):
            assert str(copy / path.relative_to(store)) in message
            refusals += 1
        else:
            assert rows(other) == expected
        if path.suffix == ".arrow":
            assert str(path) in cli("verify", store, status=1)
        assert build() == expected
        assert "is whole" in cli("verify", out), path
    assert refusals


def test_only_what_is_damaged_is_made_again(cli, large, out):
    def versions():
        paths = [*out.glob("both_contexts/*/*"), *out.glob(".store/**/*.arrow")]
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}

    shutil.copytree(large / "out", out)
    for pattern in ("both_contexts/*/*", ".store/matches/*/*/matches.arrow", ".store/pages/*/*/*.arrow"):
        flip(damaged := max(out.glob(pattern)), random.Random(0))
        before = versions()
        cli("build", CONFIG, "--raw", large / "raw", "--out", out)
        changed = {path for path, version in versions().items() if version != before.get(path)}
        assert changed == ({damaged} if damaged.suffix == ".parquet" else set(damaged.parent.glob("*.arrow")))
    assert rows(out) == rows(large / "out")


def test_any_json_file_may_be_empty_or_any_file_gone(cli, build, raw, out, capfd, tmp_path):
    site().write(raw)
    expected = build()
    for number, path in enumerate([out / "report.json", *files_in(out / ".store")]):
        for is_gone in (False,) if path.name == "store.json" else (False, True):  # without that, it is no store
            path.unlink() if is_gone else path.write_bytes(b"")
            assert is_gone or str(path) in cli("verify", out, status=1)
            other = tmp_path / f"{number}{is_gone}"
            store = shutil.copytree(out / ".store", tmp_path / f"store{other.name}")
            if not outcome(capfd, "build", CONFIG, "--store", store, "--out", other, "--quiet"):
                assert rows(other) == expected, path
            assert build() == expected
            assert "is whole" in cli("verify", out)


def test_a_passing_read_error_is_not_taken_for_damage(cli, build, raw, out, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    site().write(raw)
    expected = build()
    for name, words in {
        "paracrawl_builder.files.checksums.checksum_of": ["build", DOCUMENTS, "--store", out / ".store", "--out", out],
        f"{parquet.__name__}.fetch_natively": ["show", out],
    }.items():
        with monkeypatch.context() as patch:
            patch.setattr(name, fail)
            for printed in (cli(*words, status=1), cli("verify", out, status=1)):
                assert "Input/output error" in printed
                assert not any(word in printed.lower() for word in ("damaged", "delete", "remove"))
    assert streamed(out) == expected
