"""What a stream does in a training loop. This folder's tests also run on `datasets` 3.6."""

import random
from itertools import islice

import pytest
from datasets.distributed import split_dataset_by_node

from paracrawl_context import load_dataset
from support.corpus import rows
from support.published import lay_out

CONFIG = "eng-deu.both_contexts"


@pytest.fixture(scope="module")
def folder(built, tmp_path_factory):
    return lay_out(built / "out", tmp_path_factory.mktemp("streams"), shards=3, group=7)


@pytest.fixture
def stream(folder, tmp_path):
    return lambda **options: load_dataset(
        CONFIG, prebuilt=folder, split="train", streaming=True, cache_dir=tmp_path, **options
    )


def draws(stream):
    return {row["eng"]: row["eng_context"] for row in stream}


def test_rows_are_the_same_as_examples_batches_and_arrow(stream, built):
    expected = rows(built / "out")
    for size in (1, 10, 10**6):
        batches = list(stream().iter(size))
        assert {len(batch["eng"]) for batch in batches[:-1]} <= {size}
        assert [each for batch in batches for each in batch["deu"]] == [row["deu"] for row in expected]
        assert [row for table in stream().with_format("arrow").iter(size) for row in table.to_pylist()] == expected
    assert len(list(stream().iter(len(expected) - 1, drop_last_batch=True))) == 1
    assert list(stream().filter(lambda row: "gardener" in row["eng"])) == [
        r for r in expected if "gardener" in r["eng"]
    ]


@pytest.mark.parametrize("cores", [1, 16])
@pytest.mark.parametrize("flag", ["drop_boilerplate", "deduplicate"])
def test_batches_that_are_shaped_at_once_give_the_rows_of_a_build(cli, stream, built, out, monkeypatch, cores, flag):
    words = [f"--{flag.replace('_', '-')}", "--window", 30]
    cli("build", CONFIG, "--store", built / "out/.store", "--out", out, *words)
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    assert list(stream(window=30, **{flag: True})) == rows(out)


def test_its_count_is_stated_only_where_it_is_known(stream, built):
    count = len(rows(built / "out"))
    assert [stream(**each).info.splits["train"].num_examples for each in ({}, {"draw": True})] == [count, count]
    assert stream(drop_boilerplate=True).info.splits is None


@pytest.mark.parametrize(
    "options", [{}, {"window": 3}, {"sample": 0.4}, {"deduplicate": True, "drop_boilerplate": True}]
)
def test_skipping_sharding_and_resuming_anywhere_lose_and_repeat_nothing(stream, options):
    chance, expected = random.Random(0), list(stream(**options))
    for count in (0, 1, len(expected), len(expected) + 5, *chance.sample(range(len(expected)), 2)):
        assert list(stream(**options).skip(count).skip(2)) == expected[count + 2 :]
        for take in (lambda rows: islice(rows, count), lambda rows: islice(rows.iter(1), count)):  # noqa: B023
            first, resumed = stream(**options), stream(**options)
            list(take(first))
            resumed.load_state_dict(first.state_dict())
            assert list(resumed) == expected[count:]
    whole = stream(**options)
    assert whole.num_shards >= 16
    assert [row for index in range(16) for row in whole.shard(16, index)] == expected
    assert all(len(list(split_dataset_by_node(whole, rank, 4))) > len(expected) / 8 for rank in range(4))


def test_a_shuffled_stream_has_every_row_once_and_resumes_without_its_buffer(stream):
    def shuffled():
        return stream().shuffle(seed=1, buffer_size=20)

    english, first, resumed = [row["eng"] for row in shuffled()], shuffled(), shuffled()
    assert sorted(english) == sorted(row["eng"] for row in stream())
    assert english != [row["eng"] for row in stream()]
    assert [row["eng"] for row in shuffled().skip(7).take(9)] == english[7:16]
    before = [row["eng"] for row in islice(first, len(english) // 2)]
    resumed.load_state_dict(first.state_dict())
    after = [row["eng"] for row in resumed]
    assert not set(before) & set(after)
    assert len(english) - len(before) - len(after) <= 20


def test_arrow_batches_resume(stream):
    first, resumed = (stream().with_format("arrow") for _ in range(2))
    tables = list(islice(first.iter(10), 4))
    resumed.load_state_dict(first.state_dict())
    assert [row for table in [*tables, *resumed.iter(10)] for row in table.to_pylist()] == list(stream())


def test_the_draw_follows_the_epoch_into_what_is_made_of_a_stream(stream):
    by_epoch = [draws(stream(draw=True, epoch=epoch)) for epoch in range(3)]
    assert by_epoch[0] != by_epoch[1] != by_epoch[2]
    ways = [
        lambda rows: rows.take(50),
        lambda rows: rows.skip(50),
        lambda rows: rows.map(lambda row: {}).skip(5).take(50),
        lambda rows: rows.repeat(1),
    ]
    for derive in ways:
        before, after = stream(draw=True), derive(stream(draw=True))
        for epoch in (1, 2, 0):
            before.set_epoch(epoch)
            after.set_epoch(epoch)
            for drawn in (draws(derive(before)), draws(after)):
                assert len(drawn) >= 50
                assert drawn.items() <= by_epoch[epoch].items()


def test_each_pass_of_repeat_draws_anew_and_can_be_resumed(stream):
    expected = [row for epoch in range(3) for row in stream(draw=True, epoch=epoch)]
    assert list(stream(draw=True).repeat(3)) == expected
    assert list(islice(stream(draw=True).repeat(None), len(expected))) == expected
    assert list(stream(draw=True).take(0).repeat(None)) == []
    for stop in (5, len(expected) // 3, len(expected) // 2):
        first, resumed = (stream(draw=True).repeat(3) for _ in range(2))
        list(islice(first, stop))
        resumed.load_state_dict(first.state_dict())
        assert list(resumed) == expected[stop:]
