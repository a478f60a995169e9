"""Slices, samples, columns, names and directions. This folder's tests also run on `datasets` 3.6."""

import gzip
import random
from collections import Counter
from functools import partial

import datasets
import pyarrow.parquet as pq
import pytest

from paracrawl_context import ParaCrawlContext, ParaCrawlError
from support.corpus import rows, site, write_gzip
from support.published import lay_out
from support.untidy import flags, write_untidy

pytestmark = pytest.mark.exhaustive
CONFIG = "eng-deu.both_contexts"
VIEWS = ["src_contexts", "trg_contexts", "both_contexts", "aligned_contexts", "paragraphs", "documents"]


@pytest.fixture(scope="module")
def finely_cut(built, tmp_path_factory):
    """More shards than a small sample looks into."""
    return lay_out(built / "out", tmp_path_factory.mktemp("fine"), shards=18, group=3)


@pytest.fixture
def words(tmp_path):
    (tmp_path / "words").write_text("gardener\n")
    return tmp_path / "words"


@pytest.mark.parametrize("seed", range(6))
def test_a_slice_is_what_datasets_would_cut_from_all_rows(load, finely_cut, words, tmp_path, seed):
    chance = random.Random(seed)
    options = [{}, {"window": 3}, {"block_words": words}, {"deduplicate": True, "workers": 1}, {"sample": 0.5}][
        seed % 5
    ]
    whole = load(prebuilt=finely_cut, cache_dir=tmp_path / "whole", **options)
    for _ in range(5):
        low, high = sorted(chance.sample(range(1, len(whole) + 9), 2))
        bounds = chance.choice([f"[{low}:{high}]", f"[:{high}]", f"[{low // 2}:]", f"[-{high}:]", "[20%:45%]"])
        spec = f"train{bounds}+train[:2]"
        expected = load(prebuilt=finely_cut, cache_dir=tmp_path / "whole", split=spec, **options)
        sliced = load(prebuilt=finely_cut, cache_dir=tmp_path / f"part{bounds}", split=spec, **options)
        assert (list(sliced), sliced.split) == (list(expected), expected.split), spec


def test_slices_come_in_every_form_and_from_raw_files(load, built):
    expected = rows(built / "out")
    for source in ({"prebuilt": built / "out"}, {"raw_dir": built / "raw"}):
        first, second = load(
            split=["train[:2]", datasets.ReadInstruction("train", from_=2, to=5, unit="abs")], **source
        )
        assert (list(first), list(second)) == (expected[:2], expected[2:5])
        assert list(load(split={"few": "train[-1:]"}, **source)["few"]) == expected[-1:]
        stream = load(split="train[3:9]", streaming=True, **source)
        assert (list(stream), stream.info.splits["train"].num_examples) == (expected[3:9], 6)
    assert list(load("eng-deu.paragraphs", prebuilt=built / "out", split="test")) == rows(
        built / "out", "eng-deu.paragraphs", "test"
    )
    for split, message in {"train[5:5]": "no rows", "test[:1]": "no split test"}.items():
        with pytest.raises(ValueError, match=message):
            load(prebuilt=built / "out", split=split)


@pytest.mark.parametrize("size", [0.01, 1, 700, 1.0])
def test_a_sample_has_its_size_and_is_seeded_and_spread(load, large, published, size):
    place = {row["eng"]: number for number, row in enumerate(rows(large / "out"))}
    wanted = round(size * len(place)) if isinstance(size, float) else min(size, len(place))
    for folder in (published, large / "out"):
        sample = partial(load, prebuilt=folder, sample=size, columns=["eng"])
        stream = sample(streaming=True)
        taken = [place[row["eng"]] for row in stream]
        assert (len(taken), stream.info.splits["train"].num_examples) == (wanted, wanted)
        assert taken == sorted(set(taken)) == [place[each] for each in sample()["eng"][:]]
        assert wanted < 10 or {number * 4 // len(place) for number in taken} == {0, 1, 2, 3}
        other = [place[row["eng"]] for row in sample(seed=1, streaming=True)]
        assert (other == taken) == (wanted == len(place))


def test_every_row_is_as_likely_to_be_in_a_sample(load, finely_cut):
    total, seeds = len(load(prebuilt=finely_cut)), 60
    seen = Counter(
        r["eng"] for seed in range(seeds) for r in load(prebuilt=finely_cut, sample=0.1, seed=seed, streaming=True)
    )
    assert len(seen) > 0.97 * total
    assert max(seen.values()) < 0.33 * seeds


def test_a_number_of_rows_counts_those_that_the_filters_keep(load, published, words):
    kept = list(load(prebuilt=published, block_words=words, columns=["eng"])["eng"][:])
    assert 300 < len(kept) < len(load(prebuilt=published, columns=["eng"])) / 2
    for size in (300, len(kept) + 1):
        taken = [row["eng"] for row in load(prebuilt=published, block_words=words, sample=size, streaming=True)]
        assert taken == list(load(prebuilt=published, block_words=words, sample=size)["eng"])
        assert len(set(taken) & set(kept)) == min(size, len(kept))


def test_a_sample_is_the_same_regenerated_with_any_memory_and_in_the_commands(cli, load, large, words, tmp_path):
    options = {"sample": 40, "seed": 3, "window": 5, "block_words": words}
    expected = list(load(prebuilt=large / "out", **options))
    assert list(load(store=large / "out/.store", memory="550MB", **options)) == expected
    cli("export", large / "out", "--format", "moses", "--to", tmp_path / "few", *flags(options))
    assert (tmp_path / "few.eng").read_text().splitlines() == [row["eng"] for row in expected]
    shown = cli("show", large / "out", "--skip", 38, *flags(options))
    assert [row["eng"] in " ".join(shown.replace(">", "").split()) for row in expected[37:]] == [False, True, True]


@pytest.mark.parametrize("size", [0, -1, 1.5, True, "many", float("nan")])
def test_what_is_no_sample_size_is_refused(load, built, size):
    with pytest.raises(ParaCrawlError, match="sample="):
        load(prebuilt=built / "out", sample=size)


@pytest.mark.parametrize("view", ["both_contexts", "aligned_contexts", "documents"])
def test_columns_are_those_of_the_whole_rows(cli, load, raw, out, view):
    name, chance = f"eng-deu.{view}", random.Random(0)
    write_untidy(raw)
    cli("build", name, "--raw", raw, "--out", out)
    of_contexts = [{"draw": True}, {"as_list": True}, {"drop_boilerplate": True}] if view != "documents" else []
    for options in [{}, {"block_words": raw / "words"}, {"mask_contacts": True}, {"drop_junk": True}, *of_contexts]:
        whole = list(load(name, prebuilt=out, streaming=True, **options))
        for count in (1, 1, 2, 3):
            columns = chance.sample(list(whole[0]), count)
            some = list(load(name, prebuilt=out, columns=columns, streaming=count > 1, **options))
            assert some == [{column: row[column] for column in columns} for row in whole], (options, columns)
    assert list(load(name, raw_dir=raw, columns=["deu"])) == [{"deu": row["deu"]} for row in rows(out, name)]
    with pytest.raises(ParaCrawlError, match="it has no fra, but eng, "):
        load(name, prebuilt=out, columns=["fra"])


@pytest.mark.parametrize("view", VIEWS)
def test_the_other_direction_has_the_same_rows(load, built, view):
    other = {"src_contexts": "trg_contexts", "trg_contexts": "src_contexts"}.get(view, view)
    options = {"draw": True} if view.endswith("contexts") else {}
    expected = list(load(f"eng-deu.{other}", prebuilt=built / "out", **options))
    for source in ({"prebuilt": built / "out"}, {"store": built / "out/.store"}):
        reverse = load(f"deu-eng.{view}", **source, **options)
        assert list(reverse) == expected
        assert reverse.features == ParaCrawlContext(f"de-en.{view}", raw_dir=built / "raw").info.features
        assert reverse.column_names[0] == "deu"


def test_the_other_direction_is_as_if_built_so_and_needs_no_new_scan(cli, load, built, out, tmp_path):
    name = "deu-eng.src_contexts"
    cli("build", name, "--raw", built / "raw", "--out", out)
    load("eng-deu.src_contexts", raw_dir=built / "raw")
    scans = list(tmp_path.glob("cache/*/store/pages/*/*"))
    for options in ({}, {"draw": True}):
        native = load(name, prebuilt=out, **options)
        for source in ({"prebuilt": built / "out"}, {"raw_dir": built / "raw"}):
            flipped = load(name, **source, **options)
            assert (list(flipped), flipped.column_names) == (list(native), native.column_names)
    assert list(tmp_path.glob("cache/*/store/pages/*/*")) == scans != []
    for form in ("dual-encoder", "chat"):
        for folder in (out, built / "out"):
            cli("export", folder, name, "--format", form, "--to", tmp_path / f"{folder.parent.name}.{form}")
        assert len({path.read_bytes() for path in tmp_path.glob(f"*.{form}")}) == 1


def test_cleaned_pairs_change_places_too(cli, load, out, tmp_path):
    (tmp_path / "pairs.tsv").write_text("We keep this sentence here.\tWir behalten diesen Satz hier.\n")
    cli("clean", tmp_path / "pairs.tsv", "--pair", "en-de", "--out", out, "--recipe", "light")
    assert list(load("deu-eng.sentences", prebuilt=out)) == [
        {
            "l1_sentence": "Wir behalten diesen Satz hier.",
            "l2_sentence": "We keep this sentence here.",
            "l1": "de",
            "l2": "en",
        }
    ]


@pytest.mark.parametrize("streaming", [False, True])
def test_with_neutral_names_any_pairs_can_be_interleaved(cli, load, built, raw, out, streaming):
    site(seed=1).write(raw)
    (raw / "crawl/one/deu").rename(raw / "crawl/one/nld")
    tmx = raw / "eng-deu.tmx.gz"
    write_gzip(raw / "eng-nld.tmx.gz", gzip.decompress(tmx.read_bytes()).replace(b'lang="de"', b'lang="nl"'))
    cli("build", "eng-nld.src_contexts", "--raw", raw, "--out", out)
    sources = {"deu-eng.src_contexts": built / "out", "eng-nld.src_contexts": out}
    both = [load(name, prebuilt=folder, neutral_names=True, streaming=streaming) for name, folder in sources.items()]
    german, dutch = rows(built / "out", "eng-deu.trg_contexts")[0], rows(out, "eng-nld.src_contexts")[0]
    names = ["source", "source_context", "target", "source_language", "target_language"]
    assert [list(row.items()) for row in datasets.interleave_datasets(both).take(2)] == [
        list(zip(names, [german["deu"], german["deu_context"], german["eng"], "deu", "eng"], strict=True)),
        list(zip(names, [dutch["eng"], dutch["eng_context"], dutch["nld"], "eng", "nld"], strict=True)),
    ]
    only = load(prebuilt=built / "out", neutral_names=True, columns=["target_language"], streaming=streaming)
    assert list(only) == [{"target_language": "deu"}] * len(rows(built / "out"))


def test_the_builder_also_writes_parquet(built, tmp_path):
    builder = ParaCrawlContext(CONFIG, prebuilt=built / "out", cache_dir=tmp_path / "cache", sample=7)
    builder.download_and_prepare(str(tmp_path / "copy"), file_format="parquet")
    assert [pq.read_metadata(path).num_rows for path in tmp_path.glob("copy/*.parquet")] == [7]
