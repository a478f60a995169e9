import os
import pickle

import pytest
from hypothesis import HealthCheck, settings

from paracrawl_builder.commands.main import main
from paracrawl_builder.engine.local import LocalEngine
from support.corpus import rows, site
from support.hub import Hub
from support.published import lay_out

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or the idle threads of PyTorch spin, and starve the other tests
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Tests that mostly wait begin first. Those that load a model come last: it makes every later fork slow."""

    def turn(item):
        needed = " ".join(mark.kwargs.get("reason", "") for mark in item.iter_markers("skipif"))
        return 0 if "slurmd" in needed else 2 if "transformers" in needed else 1

    items.sort(key=turn)


@pytest.fixture(autouse=True)
def in_one_process(request, monkeypatch):
    """Forking takes longer than a tiny build. Tasks are still pickled, and `support.running.command` still forks."""

    def execute(engine, tasks):
        for task in tasks:
            pickle.loads(pickle.dumps(task)).run()
            yield task

    if not request.node.get_closest_marker("forks"):
        monkeypatch.setattr(LocalEngine, "execute", execute)


@pytest.fixture
def cli(capfd, caplog):
    """The command line in this process. Returns what it printed."""

    def run(*words, status=0):
        ended = 0
        try:
            main([str(word) for word in words])
        except SystemExit as error:
            ended = error.code
        printed = "".join(capfd.readouterr()) + caplog.text
        caplog.clear()
        assert ended == status, printed
        return printed

    return run


@pytest.fixture
def raw(tmp_path):
    return tmp_path / "raw"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def build(cli, raw, out):
    """Builds one config from `raw` into `out`, and returns its rows, or the message if it is to fail."""

    def run(*options, config="eng-deu.both_contexts", status=0):
        printed = cli("build", config, "--raw", raw, "--out", out, "--quiet", *options, status=status)
        return printed if status else rows(out, config)

    return run


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A folder with `raw`, and every view of it in `out`. Not to be changed."""
    folder = tmp_path_factory.mktemp("built")
    site(pages=30).write(folder / "raw")
    configs = ["eng-deu", "eng-deu.aligned_contexts", "eng-deu.paragraphs", "eng-deu.documents"]
    main(["build", *configs, "--raw", str(folder / "raw"), "--out", str(folder / "out"), "--quiet"])
    return folder


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """As `built`, with enough text for several tasks in every step and several shards."""
    folder = tmp_path_factory.mktemp("large")
    site(pages=400, paragraphs=30).write(folder / "raw")
    main(["build", "eng-deu.both_contexts", "--raw", str(folder / "raw"), "--out", str(folder / "out"), "--quiet"])
    return folder


@pytest.fixture(scope="session")
def published(large, tmp_path_factory):
    """The rows of `large` as the published ones lie: two shards of many row groups."""
    return lay_out(large / "out", tmp_path_factory.mktemp("published"), shards=2, group=100)


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path / "hf") as server:
        yield server
