"""Publishing and loading with the real clients, against a Hub on loopback."""

import os
import shutil
import signal
import threading

import pytest

from support.corpus import rows, site
from support.hub import TOKEN, Repo
from support.running import command, python, start, unprivileged
from support.servers import DROP

CONFIG, REPO = "eng-deu.both_contexts", "someone/contexts"
LOADERS = """
        import datasets
        from paracrawl_context import ParaCrawlError, load_dataset
        datasets.config.USE_PARQUET_EXPORT = False
        name, repo = "eng-deu.both_contexts", "someone/contexts"
        def failure(**options):
            try:
                load_dataset(name, **options)
            except ParaCrawlError as error:
                return str(error)
"""


def put(hub, name, out, private=False):
    """Shards alone."""
    files = hub.put(name, out, private).files
    for each in ("README.md", "report.json", "report.html"):
        del files[each]


def test_what_is_published_comes_back_row_for_row(hub, built):
    assert "would upload README.md" in command("publish", built / "out", REPO, "--dry-run", env=hub.env)
    assert not hub.repos
    assert "is private" in command("publish", built / "out", REPO, env=hub.env)
    repo = hub.repos[REPO]
    assert repo.private
    assert all("README.md" not in files for files in repo.history[:-1])
    assert {name for name in repo.files if not name.endswith(".parquet")} == {"README.md", "report.json", "report.html"}
    assert not any(secret.encode() in data for secret in (str(built), TOKEN) for data in repo.files.values())
    assert "license: unknown" in repo.files["README.md"].decode()
    code = """
        result = [list(datasets.load_dataset(repo, name, split="train", streaming=s)) for s in (False, True)]
        result += [list(load_dataset(name, prebuilt=repo, split="train", streaming=s)) for s in (True, False)]
    """
    assert python(LOADERS + code, hub.env) == [rows(built / "out")] * 4
    commits = len(repo.history)
    command("publish", built / "out", REPO, env=hub.env)
    assert len(repo.history) == commits


@pytest.mark.parametrize("moment", ["/blobs/", "/commit/"])
def test_a_publish_killed_halfway_ends_in_the_same_state(hub, built, moment):
    command("publish", built / "out", "someone/whole", env=hub.env)
    hub.blobs.clear()
    seen, killed = [], threading.Event()

    def kill_at_the_second(request):
        seen.extend([1] * (moment in request.route))
        if len(seen) >= 2 and not killed.is_set():
            killed.set()
            os.killpg(process.pid, signal.SIGKILL)
            return 500
        return None

    hub.fault = kill_at_the_second
    process = start("publish", built / "out", REPO, env=hub.env)
    assert process.wait(60) == -signal.SIGKILL
    assert "README.md" not in hub.repos[REPO].files
    left = hub.fail_in_turn([503, None, 429, None, DROP, None, None, 500, None, None, 502])
    command("publish", built / "out", REPO, env=hub.env)
    assert not left
    assert hub.repos[REPO].files == hub.repos["someone/whole"].files


def test_a_read_only_folder_is_published_and_says_what_it_replaces(cli, hub, built, raw, out):
    command("publish", built / "out", REPO, env=hub.env)
    site().write(raw)
    cli("build", CONFIG, "--raw", raw, "--out", out, "--first-units", 20)
    for path in [out, *out.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    old = f"{CONFIG} ({len(rows(built / 'out'))} rows in train)"
    for words, said in ((["--dry-run"], f"would replace {old}"), ([], f"replacing {old}")):
        printed = command("publish", out, REPO, *words, env=hub.env, preexec_fn=unprivileged)
        assert (said in printed, printed.count("replac")) == (True, 1)
    assert "replac" not in command("publish", out, REPO, env=hub.env, preexec_fn=unprivileged)


def test_other_configs_and_other_peoples_words_stay(cli, hub, built, large, raw, out):
    theirs = "---\nlicense: mit\nconfigs:\n- config_name: theirs\n  data_files: x.parquet\n---\nTheir words.\n"
    hub.repos[REPO] = repo = Repo(False, [{"README.md": theirs.encode(), "x.csv": b"a\n1\n"}])
    assert "Add --public" in command("publish", built / "out", REPO, env=hub.env, status=2)
    assert "not Parquet" in command("publish", built / "out", REPO, "--public", env=hub.env, status=1)
    repo.files["x.parquet"] = next((built / "out").rglob("*.parquet")).read_bytes()
    for folder in (built / "out", large / "out"):
        command("publish", folder, REPO, "--public", env=hub.env)
    site().write(raw)
    cli("build", CONFIG, "--raw", raw, "--out", out, "--licence", "cc-by-4.0")
    (out / "notes.txt").write_text("private")
    command("publish", out, REPO, "--public", env=hub.env)
    card = repo.files["README.md"].decode()
    assert all(
        text in card for text in ("Their words.", "config_name: theirs", "- mit", "cc-by-4.0", "## eng-deu.documents")
    )
    assert "notes.txt" not in repo.files
    assert [name for name in repo.files if name.startswith("both")] == [
        "both_contexts/eng-deu/train-00000-of-00001.parquet"
    ]
    code = """
        result = [len(datasets.load_dataset(repo, each, split="train")) for each in (name, "eng-deu.src_contexts")]
        result.append(len(load_dataset(name, prebuilt=repo, revision=revision, split="train")))
    """
    assert python(LOADERS + code, hub.env, revision=repo.sha(-2)) == [
        len(rows(f)) for f in (out, built / "out", large / "out")
    ]


def test_a_refused_token_is_explained(hub, built):
    env = hub.env | {"HF_TOKEN": "hf_wrong"}
    output = command("publish", built / "out", REPO, env=env, status=1)
    assert "refused access" in output
    assert "hf_wrong" not in output
    put(hub, REPO, built / "out", private=True)
    code = (
        "        result = [failure(prebuilt=repo), len(load_dataset(name, prebuilt=repo, token=token, split='train'))]"
    )
    message, count = python(LOADERS + code, env, token=TOKEN)
    assert "refused access" in message
    assert count == len(rows(built / "out"))


def test_the_default_is_the_published_repo_and_only_the_configs_files_are_fetched(hub, built):
    put(hub, "Proyag/paracrawl_context", built / "out")
    offline = hub.env | {"HF_HUB_OFFLINE": "1"}
    assert "raw_dir=RAW" in python(LOADERS + "        result = failure()", offline)
    load = LOADERS + "        result = list(load_dataset(name, split='train'))"
    assert python(load, hub.env) == rows(built / "out")
    assert {route.split("/", 6)[-1] for _, route in hub.requests if "/resolve/" in route} == {
        "both_contexts/eng-deu/train-00000-of-00001.parquet"
    }
    assert python(load, offline) == rows(built / "out")
    hub.fault = lambda request: 503
    shutil.rmtree(hub.env["HF_HOME"])
    assert "cannot be reached" in python(LOADERS + "        result = failure(streaming=True)", hub.env)


def test_push_to_hub_works_on_what_is_loaded(hub, built):
    code = """
        result = []
        for number, streaming in enumerate([False, True][: 1 + hasattr(datasets.IterableDataset, "push_to_hub")]):
            load_dataset(name, raw_dir=raw, as_list=True, streaming=streaming).push_to_hub(f"{repo}{number}", name)
            result.append([row["eng_context"] for row in load_dataset(name, prebuilt=f"{repo}{number}", split="train")])
    """
    for contexts in python(LOADERS + code, hub.env, raw=built / "raw"):
        assert contexts == [row["eng_context"].split(" ||| ") for row in rows(built / "out")]
    assert not any(str(built).encode() in data for repo in hub.repos.values() for data in repo.files.values())
