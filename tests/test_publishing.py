"""Publishing many shards, and what the Hub refuses."""

import fnmatch

import pytest

from paracrawl_builder.dataset.card import split_card
from support.corpus import rows, site
from support.hub import FULL, Repo
from support.running import command, needs_hub_client, python

CONFIG, REPO = "eng-deu.both_contexts", "someone/contexts"
SHARDS = 110


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Three of one config: two whose shards have the same names, and one with fewer."""
    from paracrawl_builder.commands.main import main

    folder = tmp_path_factory.mktemp("many")
    site(pages=40).write(folder / "raw")
    with pytest.MonkeyPatch.context() as patch:
        for name, window, count in (("old", 5, SHARDS), ("new", 6, SHARDS), ("few", 7, 2)):
            patch.setattr("paracrawl_builder.views.view.Order.part_count", lambda *_, count=count: count)
            main(["build", CONFIG, "--raw", f"{folder}/raw", "--out", f"{folder}/{name}", "--window", str(window)])
    return folder


def shards_of(folder):
    return [path.read_bytes() for path in sorted(folder.glob("both_contexts/*/*.parquet"))]


def shards_by_card(files):
    (config,) = split_card(files["README.md"].decode())[0]["configs"]
    return [files[name] for name in sorted(fnmatch.filter(files, config["data_files"][0]["path"]))]


@pytest.mark.parametrize("second", ["new", "few"])
def test_a_large_config_is_replaced_so_that_readers_see_the_old_or_the_new(hub, builds, second):
    command("publish", builds / "old", REPO, env=hub.env)
    repo, old, new = hub.repos[REPO], shards_of(builds / "old"), shards_of(builds / second)
    assert len(old) > 100
    first = len(repo.history) - 1
    assert "would replace" in command("publish", builds / second, REPO, "--dry-run", env=hub.env)
    assert len(repo.history) == first + 1
    command("publish", builds / second, REPO, env=hub.env)
    seen = [shards_by_card(files) for files in repo.history[first:]]
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    command("publish", builds / second, "someone/fresh", env=hub.env)
    assert repo.files == hub.repos["someone/fresh"].files

    switch = first + seen.index(new)
    code = """
        import datasets
        from paracrawl_context import load_dataset
        datasets.config.USE_PARQUET_EXPORT = False
        options = {"split": "train", "streaming": True}
        result = [list(load_dataset(name, prebuilt=repo, revision=each, **options)) for each in revisions]
        result.append(list(datasets.load_dataset(repo, name, revision=revisions[1], **options)))
    """
    revisions = [repo.sha(number) for number in (switch - 1, switch, switch + 1)]
    loaded = python(code, hub.env, name=CONFIG, repo=REPO, revisions=revisions)
    assert loaded == [rows(builds / "old")] + [rows(builds / second)] * 3


def test_a_replacement_that_was_stopped_after_any_commit_can_be_finished_or_undone(hub, builds):
    for name in ("old", "new"):
        command("publish", builds / name, REPO, env=hub.env)
        command("publish", builds / name, f"someone/{name}", env=hub.env)
    states = [files for files in hub.repos[REPO].history if any(name.startswith(".staged") for name in files)]
    assert len(states) > 5
    for number, files in enumerate(states):
        name = ("new", "old")[number % 2]
        hub.repos[REPO] = repo = Repo(True, [files])
        command("publish", builds / name, REPO, env=hub.env)
        assert repo.files == hub.repos[f"someone/{name}"].files
        assert all(shards_by_card(each) in map(shards_of, (builds / "old", builds / "new")) for each in repo.history)


def test_a_commit_that_succeeds_after_its_time_out_is_not_made_again(hub, builds):
    for name in ("old", "few"):
        command("publish", builds / name, "someone/calm", env=hub.env)
    hub.late_commits = 1000
    for name in ("old", "few"):
        command("publish", builds / name, REPO, env=hub.env)
    assert hub.repos[REPO].history == hub.repos["someone/calm"].history


@needs_hub_client(1, 20)
def test_files_are_recognised_by_their_xet_hash(hub, builds):
    command("publish", builds / "few", REPO, env=hub.env)
    hub.repos[REPO].xet = True
    assert "2 of 2 data files were there already" in command("publish", builds / "few", REPO, env=hub.env)
    name = next(name for name in hub.repos[REPO].files if name.endswith(".parquet"))
    hub.repos[REPO].files[name] = hub.repos[REPO].files[name][::-1]
    assert "1 of 2 data files were there already" in command("publish", builds / "few", REPO, env=hub.env)


def test_a_card_that_the_hub_refuses_stops_it_before_the_upload(cli, hub, builds, out):
    cli("build", CONFIG, "--raw", builds / "raw", "--out", out, "--licence", "my-own")
    for words in (["--dry-run"], []):
        assert '"license" must be one of' in command("publish", out, REPO, *words, env=hub.env, status=1)
    assert (hub.repos, hub.blobs) == ({}, {})


class Huge(bytes):
    def __len__(self):
        return 100 * 10**9


@needs_hub_client(1, 20)
def test_the_private_quota_is_foreseen_and_named(hub, builds):
    assert "within the 100GB of a free account" in command("publish", builds / "few", REPO, "--dry-run", env=hub.env)
    hub.repos["someone/else"] = Repo(True, [{"weights": Huge()}])
    assert "over the 100GB of a free account" in command("publish", builds / "few", REPO, "--dry-run", env=hub.env)
    refusal = command("publish", builds / "few", REPO, env=hub.env, status=1)
    assert (FULL in refusal, "token" in refusal) == (True, False)
    assert "quota" not in command("publish", builds / "few", "someone/open", "--public", env=hub.env)
