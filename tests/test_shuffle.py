"""The shuffle and the grouping of rows, against plain Python."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paracrawl_builder.core.groups import Groups, equal_pairs, stretches
from paracrawl_builder.engine import ALL_KEYS, KeyRange, Runs, key_ranges
from paracrawl_builder.engine.run_writer import RunWriter
from paracrawl_builder.engine.shuffle import KEY_SPACE, Cursor

pytestmark = pytest.mark.exhaustive
KEYS = {
    "even": lambda chance: chance.integers(0, KEY_SPACE, 3000),
    "consecutive": lambda chance: chance.permutation(3000),
    "one heavy key": lambda chance: np.where(chance.random(3000) < 0.6, 7, chance.integers(0, 1000, 3000)),
    "two far clusters": lambda chance: chance.integers(0, 500, 3000) + chance.choice([0, KEY_SPACE - 500], 3000),
}
ROW_SIZE = 16


def written(folder, keys, limit, writers=3):
    for number in range(writers):
        with RunWriter(folder, limit, f"of{number}") as writer:
            for first in range(25 * number, len(keys), 25 * writers):
                writer.add({"key": keys[first : first + 25], "number": np.arange(len(keys))[first : first + 25]})
    assert len(list(folder.iterdir())) == writers  # however often each has spilled
    return Runs(tuple(map(str, folder.iterdir())))


def pairs_of(batches):
    return [(row["key"], row["number"]) for batch in batches for row in batch.to_pylist()]


@pytest.mark.parametrize("spread", KEYS)
@pytest.mark.parametrize("limit", [500, 5000, 10**9])
def test_every_row_comes_once_in_order_and_within_the_limit(tmp_path, spread, limit):
    keys = KEYS[spread](np.random.default_rng(limit))
    runs = written(tmp_path, keys, limit)
    batches = [batch for part in key_ranges(3) for batch in runs.read(part, limit)]
    got = pairs_of(batches)
    assert sorted(got) == sorted(zip(keys.tolist(), range(len(keys)), strict=True))
    assert [key for key, _ in got] == sorted(keys.tolist())
    assert all(earlier["key"][-1].as_py() < later["key"][0].as_py() for earlier, later in pairwise(batches))
    assert all(len(batch) * ROW_SIZE <= limit or len(batch["key"].unique()) == 1 for batch in batches)
    assert sorted(pairs_of(runs.pieces(ALL_KEYS))) == sorted(got)


def test_a_range_has_its_start_and_not_its_end(tmp_path):
    runs = written(tmp_path, np.arange(100), 500)
    assert [key for key, _ in pairs_of(runs.read(KeyRange(10, 60), 100))] == list(range(10, 60))
    assert not list(runs.read(KeyRange(100, 200), 100))


def test_a_writer_that_fails_leaves_no_last_run(tmp_path):
    with pytest.raises(KeyError), RunWriter(tmp_path, 10**6) as writer:
        writer.add({"key": [1]})
        raise KeyError
    assert not list(tmp_path.iterdir())


@given(st.integers(1, 50), st.integers(0, 20), st.integers(1, 100))
def test_ranges_cover_their_keys_once(count, start, length):
    ranges = key_ranges(count, start + length, start)
    assert [key for each in ranges for key in range(*each)] == list(range(start, start + length))
    assert len(ranges) == min(count, length)


def test_a_cursor_hands_out_rows_as_far_as_it_is_asked():
    cursor = Cursor(iter([pa.record_batch({"key": keys}) for keys in ([1, 1, 4], [6, 9])]))
    assert (cursor.reach, cursor.take(1), cursor.take(3)["key"].to_pylist()) == (5, None, [1, 1])
    assert (cursor.take(5)["key"].to_pylist(), cursor.reach) == ([4], 10)
    assert (len(cursor.take(10)), cursor.reach, cursor.take(99)) == (2, KEY_SPACE, None)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(-5, 5)), max_size=30))
def test_groups_agree_with_the_plain_way(table):
    first, second, value = np.array(table, np.int64).reshape(-1, 3).T
    members = defaultdict(list)
    for row in sorted(range(len(table)), key=table.__getitem__):
        members[table[row][:2]].append(row)
    groups = Groups(first, second, by=[value])
    assert groups.firsts.tolist() == [rows[0] for rows in members.values()]
    assert groups.first(2).tolist() == [row for rows in members.values() for row in rows[:2]]
    assert groups.ranks.tolist() == [members[each[:2]].index(row) for row, each in enumerate(table)]
    assert groups.spread(groups.reduce(np.add, value)).tolist() == [value[members[each[:2]]].sum() for each in table]


@given(st.lists(st.integers(0, 6), max_size=20), st.lists(st.integers(0, 6), max_size=20), st.integers(1, 9))
def test_joining_and_cutting_agree_with_the_plain_way(values, others, limit):
    others.sort()
    portions = equal_pairs(np.array(values, np.int64), np.array(others, np.int64), limit)
    joined = [pair for own, other in portions for pair in zip(own.tolist(), other.tolist(), strict=True)]
    assert joined == [(a, b) for a in range(len(values)) for b in range(len(others)) if values[a] == others[b]]
    parts = [values[part] for part in stretches(np.array(values, np.int64), limit)]
    assert [value for part in parts for value in part] == values
    assert all(sum(part) <= limit or len(part) == 1 for part in parts)
