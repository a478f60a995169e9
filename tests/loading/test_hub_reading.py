"""What loading costs, and outlasts, against a Hub on loopback that holds rows as they are published."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from support.corpus import rows
from support.hub import GATED, TOKEN
from support.running import command, needs, needs_hub_client, python
from support.servers import DROP

REPO = "Proyag/paracrawl_context"
LOAD = """
        import json, logging
        from functools import partial
        from paracrawl_context import ParaCrawlError, load_dataset
        load = partial(load_dataset, "eng-deu.both_contexts", split="train")
        logged = []
        logging.getLogger("paracrawl_context").addFilter(lambda record: logged.append(record.getMessage()))
        def failure(**options):
            try:
                list(load(**options))
            except ParaCrawlError as error:
                return str(error)
"""
COUNTS_AS_LARGE = """
        from paracrawl_builder.dataset.loading import arrow_files, room
        room.LARGE = arrow_files.LARGE = 1_000_000
"""


@pytest.fixture(scope="module")
def english(large):
    return [row["eng"] for row in rows(large / "out")]


@pytest.fixture
def size(hub, published):
    """Of the row groups. With groups this small, the footers would be a share that no real file has."""
    hub.put(REPO, published)
    paths = list(published.rglob("*.parquet"))
    footers = sum(pq.read_metadata(path).serialized_size for path in paths)
    assert python(LOAD + "        result = len(load(sample=1))", hub.env) == 1
    hub.storage.sent, hub.storage.requests, hub.requests = 0, [], []
    return sum(path.stat().st_size for path in paths) - footers


def on_disk(hub):
    return sum(path.stat().st_size for path in Path(hub.env["HF_HOME"]).rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("code", "part", "share"),
    [
        ("load(split='train[:150]')", slice(150), 0.02),
        ("load(split='train[:150]', drop_junk=True)", slice(150), 0.04),
        ("load(split='train[-150:]')", slice(-150, None), 0.02),
        ("load(streaming=True).take(2)", slice(2), 0.01),
        ("load(streaming=True).skip(total - 150)", slice(-150, None), 0.02),
        ("load(columns=['eng'])", slice(None), 0.1),
        ("load(columns=['eng'], window=3, streaming=True)", slice(None), 0.15),
    ],
)
@pytest.mark.exhaustive
def test_only_what_is_asked_for_is_fetched(hub, size, english, code, part, share):
    assert python(LOAD + f"        result = [r['eng'] for r in {code}]", hub.env, total=len(english)) == english[part]
    assert 0 < hub.storage.sent < share * size


def test_a_sample_and_a_late_resume_fetch_little(hub, size, english):
    assert python(LOAD + "        result = len(load(sample=0.04))", hub.env) == round(0.04 * len(english))
    assert hub.storage.sent < 0.1 * size
    code = """
        stream = load(streaming=True)
        for _ in zip(range(total - 150), stream): pass
        result = stream.state_dict()
    """
    state = python(LOAD + code, hub.env, total=len(english))
    hub.storage.sent = 0
    code = """
        stream = load(streaming=True)
        stream.load_state_dict(state)
        result = [row["eng"] for row in stream]
    """
    assert python(LOAD + code, hub.env, state=state) == english[-150:]
    assert hub.storage.sent < 0.02 * size


def test_a_stream_makes_few_requests_and_keeps_the_token_from_the_other_host(hub, size, published, english):
    hub.repos[REPO].private = True
    code = """
        stream = load(streaming=True)
        result = [stream.info.splits["train"].num_examples, [row["eng"] for row in stream]]
    """
    assert python(LOAD + code, hub.env) == [len(english), english]
    groups = sum(pq.read_metadata(path).num_row_groups for path in published.rglob("*.parquet"))
    assert len(hub.requests) + len(hub.storage.requests) < groups / 4
    assert sum(route.endswith(".parquet") for _, route in hub.requests) == 2
    assert hub.storage.sent < 1.01 * size


@needs_hub_client(1, 2)
def test_a_stream_outlasts_the_rate_limit_expired_addresses_and_dropped_connections(hub, size, english):
    hub.storage.lifetime = 0.3
    hub.limit_resolving(2, 3)
    left = hub.storage.fail_in_turn([None, DROP, DROP, 503, 500, None, DROP, 502])
    code = "        result = [[row['eng'] for row in load(streaming=True)], logged]"
    seen, logged = python(LOAD + code, hub.env)
    assert (seen, left) == (english, [])
    assert hub.storage.expired
    assert 0 < hub.limited < 10  # it has waited, instead of asking again and again
    assert any("(429). Waiting" in line for line in logged)
    assert not any(secret in line for line in logged for secret in ("signed-secret", TOKEN))


@needs_hub_client(1, 2)
def test_it_waits_as_long_as_it_is_told_and_through_a_long_outage(hub, size, english):
    waits = iter([0, 290])
    hub.seconds_to_wait = lambda: next(waits, 0)
    hub.storage.fail_in_turn([503] * 60)
    code = """
        import tenacity, time, types
        slept, real = [], time.monotonic
        tenacity.nap.time = types.SimpleNamespace(sleep=slept.append)
        tenacity.time = types.SimpleNamespace(monotonic=lambda: real() + sum(slept))
        result = [len(list(load(streaming=True))), max(slept), sum(slept)]
    """
    count, longest, total = python(LOAD + code, hub.env)
    assert (count, longest) == (len(english), 291)
    assert total > 30 * 60


def test_an_outage_that_does_not_end_is_an_error(hub, size):
    hub.storage.fault = lambda request: 503
    message = python(LOAD + "        result = failure(streaming=True)", hub.env | {"PARACRAWL_CONTEXT_PATIENCE": "1"})
    assert message == f"The Hub cannot be reached for {REPO} (503)."


@needs("torch")
def test_sixteen_workers_on_two_files_see_every_row_once(hub, size, english):
    code = """
        import torch
        def with_worker(row):
            return {"worker": torch.utils.data.get_worker_info().id}
        stream = load(streaming=True, columns=["eng"])
        next(iter(stream))  # so that the workers are forked from a process with connections and threads
        batches = list(torch.utils.data.DataLoader(stream.map(with_worker), batch_size=500, num_workers=16))
        result = [[each for b in batches for each in b["eng"]], len({int(b["worker"][0]) for b in batches})]
    """
    seen, workers = python(LOAD + code, hub.env)
    assert (sorted(seen), workers) == (sorted(english), 16)


def test_only_finished_rows_reach_the_disk_and_a_killed_load_goes_on(hub, size, english):
    def kill_near_the_end(request):
        if hub.storage.sent > 0.8 * size:
            os.killpg(process.pid, signal.SIGKILL)
            return 500
        return None

    in_small_tasks = "        from paracrawl_builder.dataset.loading import arrow_files; arrow_files._SMALL_TASK = 1\n"
    code = LOAD + in_small_tasks + "        result = list(load(window=2)['eng'])"
    hub.storage.fault = kill_near_the_end
    process = subprocess.Popen([sys.executable, "-c", f"if 1:{code}"], env=os.environ | hub.env, start_new_session=True)
    assert process.wait(120) == -signal.SIGKILL
    hub.storage.fault, hub.storage.sent = lambda request: None, 0
    assert python(code, hub.env) == english
    assert hub.storage.sent < 0.35 * size
    assert on_disk(hub) < size / 2
    assert python(code, hub.env | {"HF_HUB_OFFLINE": "1"}) == english


def test_shards_that_have_been_downloaded_serve_every_later_load(hub, size, english):
    assert python(LOAD + "        result = len(load())", hub.env) == len(english)
    code = "        result = [len(load(window=2)), len(load(split='train[:3]')), len(list(load(streaming=True)))]"
    hub.storage.sent = 0
    for env in ({}, {"HF_HUB_OFFLINE": "1"}):
        assert python(LOAD + code, hub.env | env) == [len(english), 3, len(english)]
    assert hub.storage.sent == 0


def test_a_large_load_states_its_size_and_is_refused_if_it_cannot_fit(hub, size):
    code = """
        import shutil, types
        shutil.disk_usage = lambda path: types.SimpleNamespace(free=size)
        result = [failure(), logged.copy(), failure(window=2), logged]
    """
    refusal, before, with_window, logged = python(LOAD + COUNTS_AS_LARGE + code, hub.env, size=size)
    assert all(words in refusal for words in ("needs about", "free", "streaming=True"))
    assert (before, with_window) == ([], None)
    stated = float(logged[0].split("fetching about ")[1].split("MB")[0])
    assert stated == pytest.approx(sum(map(len, hub.repos[REPO].files.values())) / 1e6, rel=0.01)
    assert hub.storage.sent < 1.1 * size


def test_a_gated_repository_is_not_blamed_on_the_token(hub, size):
    hub.repos[REPO].gated = True
    for token in (TOKEN, ""):
        code = "        result = [failure(streaming=True), failure()]"
        for message in python(LOAD + code, hub.env | {"HF_TOKEN": token}):
            assert (GATED.format(REPO) in message, "token" in message) == (True, False)


def test_info_lists_rows_and_bytes_without_reading_any(cli, hub, size, built, published, english):
    stored = sum(path.stat().st_size for path in published.rglob("*.parquet"))
    for printed in (command("info", env=hub.env), cli("info", published)):
        config, split, count, files, parquet, _ = printed.splitlines()[1].split()
        assert (config, split, count, files) == ("eng-deu.both_contexts", "train", f"{len(english):,}", "2")
        assert float(parquet.removesuffix("MB")) == pytest.approx(stored / 1e6, rel=0.01)
    assert hub.storage.sent == 0
    listed = {tuple(line.split()[:3]) for line in cli("info", built / "out").splitlines()}
    assert ("eng-deu.paragraphs", "test", str(len(rows(built / "out", "eng-deu.paragraphs", "test")))) in listed
    assert "has no shards" in cli("info", built / "raw", status=1)


def test_a_card_that_is_out_of_date_is_not_believed(hub, size, english):
    files = hub.repos[REPO].files
    card = files["README.md"].replace(b"download_size: ", b"download_size: 1").replace(b"examples: ", b"examples: 1")
    hub.repos[REPO].history.append(files | {"README.md": card})
    code = "        result = load(streaming=True).info.splits['train'].num_examples"
    assert python(LOAD + code, hub.env) == len(english)


def test_a_program_ends_at_once_and_cleanly_with_streams_that_are_reading_ahead(hub, size, published):
    """Even while the Hub is down, for which they would wait 40 minutes."""
    hub.storage.fault = lambda request: 503 if hub.storage.sent > size / 3 else None
    code = """
        streams = [iter(load(streaming=True, window=3, prebuilt=where)) for where in (None, folder)]
        result = [len(list(zip(range(250), stream))) for stream in streams]
    """
    assert python(LOAD + code, hub.env, folder=published) == [250, 250]
