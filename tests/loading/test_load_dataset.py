"""`load_dataset` on raw files and built folders. This folder's tests also run on `datasets` 3.6."""

import json
import runpy
import shutil

import datasets
import pyarrow.parquet as pq
import pytest
from datasets.distributed import split_dataset_by_node

from paracrawl_context import ParaCrawlContext, ParaCrawlError
from support.corpus import rows, site, snapshot
from support.running import ROOT, needs, python

CONFIG = "eng-deu.both_contexts"
VIEWS = ["src_contexts", "trg_contexts", "both_contexts", "aligned_contexts", "paragraphs", "documents"]


@pytest.mark.parametrize("view", VIEWS)
def test_every_way_of_loading_gives_the_rows_that_build_writes(load, built, tmp_path, view):
    name = f"eng-deu.{view}"
    expected = rows(built / "out", name, "train")
    for streaming in (False, True):
        assert list(load(name, raw_dir=built / "raw", streaming=streaming)) == expected
        assert list(load(name, prebuilt=built / "out", streaming=streaming)) == expected
        plain = datasets.load_dataset(str(built / "out"), name, streaming=streaming, cache_dir=str(tmp_path / "plain"))
        assert list(plain["train"]) == expected
        assert plain["train"].info.splits["train"].num_examples == len(expected)
        assert plain["train"].features == load(name, prebuilt=built / "out", streaming=streaming).features


def test_it_takes_what_datasets_takes(load, built, large):
    expected = rows(built / "out")
    assert list(load("en-de.both_contexts", raw_dir=built / "raw", split="train[3:7]")) == expected[3:7]
    assert list(load("eng-deu.paragraphs", prebuilt=built / "out", split=None)) == ["train", "validation", "test"]
    assert load(prebuilt=large / "out", num_proc=2)["eng"][:] == [row["eng"] for row in rows(large / "out")]
    first, again = (load(raw_dir=built / "raw", download_mode=mode) for mode in (None, "force_redownload"))
    assert list(first) == list(again) == expected
    assert list(load(store=built / "out/.store", keep_in_memory=True)) == expected
    assert isinstance(ParaCrawlContext(CONFIG, prebuilt=built / "out"), datasets.GeneratorBasedBuilder)


@pytest.mark.parametrize("streaming", [False, True])
def test_a_changed_input_or_option_never_gives_stale_rows(cli, load, raw, out, tmp_path, streaming):
    words = tmp_path / "words"
    for seed, word in ((1, "gardener"), (2, "gardener"), (2, "captain")):
        if word == "gardener":
            site(seed).write(raw)
        words.write_text(word)
        cli("build", CONFIG, "--raw", raw, "--out", out, "--overwrite")
        assert (
            list(load(raw_dir=raw, streaming=streaming)) == list(load(prebuilt=out, streaming=streaming)) == rows(out)
        )
        for source in ({"raw_dir": raw}, {"prebuilt": out}):
            text = " ".join(row["eng_context"] for row in load(**source, block_words=words, streaming=streaming))
            assert {"gardener", "captain"} - set(text.split()) == {word}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"windw": 3}, "did you mean 'window'"),
        ({"window": 513}, "were cut at 512"),
        ({"following": 3}, "do not have the pages"),
        ({"match": "exact"}, "do not have the pages"),
        ({"min_bicleaner": 0.5}, "no Bicleaner score"),
        ({"block_domains": __file__}, "no URLs"),
        ({"raw_dir": "."}, "Give one kind"),
        ({"name": "eng-fra.both_contexts"}, "It has eng-deu"),
        ({"name": "eng-nld.both_contexts", "prebuilt": None}, "not among the published"),
        ({"prebuilt": "./nowhere/at/all"}, "neither a folder nor"),
    ],
)
def test_what_the_source_cannot_honour_is_refused_with_the_reason(load, built, options, message):
    with pytest.raises(ParaCrawlError, match=message):
        load(**{"prebuilt": built / "out"} | options)


def test_a_missing_or_cut_off_shard_is_an_error(load, large, out):
    shutil.copytree(large / "out", out)
    last = max(out.rglob("*.parquet"))
    last.write_bytes(last.read_bytes()[:-100])
    with pytest.raises(ParaCrawlError, match="damaged or cut off"):
        load(prebuilt=out)
    last.unlink()
    with pytest.raises(ParaCrawlError, match="every shard"):
        load(prebuilt=out)


def test_the_early_misnamed_column_is_mended(load, built, out):
    table = pq.read_table(next((built / "out/trg_contexts").rglob("*.parquet")))
    (out / "trg_contexts/eng-rus").mkdir(parents=True)
    pq.write_table(
        table.rename_columns(["eng", "$rus_context", "rus"]), out / "trg_contexts/eng-rus/train-00000-of-00001.parquet"
    )
    assert load("eng-rus.trg_contexts", prebuilt=out).column_names == ["eng", "rus_context", "rus"]


def test_preparing_into_a_folder_never_deletes_its_files(built, raw, tmp_path):
    before = snapshot(site().write(raw))
    with pytest.raises(ParaCrawlError, match="would delete"):
        ParaCrawlContext(CONFIG, prebuilt=built / "out", cache_dir=tmp_path / "c").download_and_prepare(str(raw))
    assert snapshot(raw) == before


def test_a_stream_takes_skips_shuffles_shards_and_resumes(load, large):
    stream, expected = load(prebuilt=large / "out", streaming=True), [row["eng"] for row in rows(large / "out")]

    def english(rows):
        return [row["eng"] for row in rows]

    assert stream.num_shards > 1
    assert english(stream.skip(5).take(3)) == expected[5:8]
    assert next(iter(stream.with_format("arrow")))["eng"].to_pylist() == expected[:1]
    shuffled = english(stream.shuffle(seed=1))
    assert shuffled != expected
    assert sorted(shuffled) == sorted(expected)
    assert english(stream.shard(2, 0)) + english(stream.shard(2, 1)) == expected
    assert sorted(e for rank in range(3) for e in english(split_dataset_by_node(stream, rank, 3))) == sorted(expected)
    for stop in (1, len(expected) - 999):
        for _ in zip(range(stop), stream, strict=False):
            pass
        resumed = load(prebuilt=large / "out", streaming=True)
        resumed.load_state_dict(stream.state_dict())
        assert english(resumed) == expected[stop:]


def test_the_draw_is_seeded_and_new_each_epoch(load, built):
    def contexts(epoch, **options):
        stream = load(streaming=True, draw=True, **options or {"prebuilt": built / "out"}).shuffle(seed=0)
        stream.set_epoch(epoch)
        return {row["eng"]: row["eng_context"] for row in stream}

    assert contexts(0) == contexts(0) == contexts(0, raw_dir=built / "raw") != contexts(1)
    assert contexts(1) == contexts(1, raw_dir=built / "raw") != contexts(2)


@needs("torch")
def test_two_nodes_with_two_workers_see_every_row_once_and_draw_alike(large, tmp_path):
    code = """
        import torch
        from datasets.distributed import split_dataset_by_node
        from paracrawl_context import load_dataset
        stream = load_dataset("eng-deu.both_contexts", prebuilt=out, streaming=True, draw=True, cache_dir=cache)
        stream = stream["train"]
        stream.set_epoch(1)
        loaders = [split_dataset_by_node(stream, rank, 2) for rank in (0, 1)]
        for each in loaders:
            each.set_epoch(1)
        loaders = [torch.utils.data.DataLoader(each, batch_size=500, num_workers=2) for each in loaders]
        result = [[p for loader in loaders for b in loader for p in zip(b["eng"], b["eng_context"])]]
        result.append([(row["eng"], row["eng_context"]) for row in stream])
    """
    seen, alone = python(code, out=large / "out", cache=tmp_path)
    assert sorted(seen) == sorted(alone)
    assert sorted(pair[0] for pair in seen) == sorted(row["eng"] for row in rows(large / "out"))


def test_dataset_infos_are_the_builders(tmp_path):
    runpy.run_path(str(ROOT / "dataset_infos/generate.py"))["generate"](tmp_path)
    made, kept = (
        {p.parent.name: json.loads(p.read_text()) for p in each.glob("*/*.json")}
        for each in (tmp_path, ROOT / "dataset_infos")
    )
    assert len(made) == 15
    assert made == kept


@pytest.mark.skipif(int(datasets.__version__.split(".")[0]) >= 4, reason="only `datasets` 3 runs loading scripts")
def test_the_file_is_a_classic_loading_script(built, tmp_path):
    code = """
        import datasets
        def load(name, **options):
            return list(datasets.load_dataset(script, name, split="train", trust_remote_code=True, **options))
        name = "eng-deu.both_contexts"
        result = [load(name, raw_dir=raw), load("en-de.both_contexts", raw_dir=raw, streaming=True)]
        result.append(load(name, prebuilt=out))
    """
    loaded = python(
        code, {"HF_HOME": str(tmp_path)}, script=ROOT / "paracrawl_context.py", raw=built / "raw", out=built / "out"
    )
    assert loaded == [rows(built / "out")] * 3
