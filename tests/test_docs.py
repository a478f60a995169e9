"""The examples of the README and the docs print what they say. `text` blocks need a cluster, a server or big files."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from paracrawl_builder.names import PUBLISHED_REPO
from support import examples
from support.running import ROOT, needs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


def run_page(page, folder, env):
    env = (
        os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "100"} | env
    )
    return subprocess.run(
        [sys.executable, examples.__file__, page], cwd=folder, env=env, capture_output=True, text=True
    )


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != TUTORIAL and examples.BLOCK.search(page.read_text())],
    ids=lambda page: page.stem,
)
def test_every_example_prints_what_it_says(cli, hub, tmp_path, page):
    cli("demo", "--keep", tmp_path / "demo")
    hub.put(PUBLISHED_REPO, tmp_path / "demo/out")
    done = run_page(page, tmp_path, hub.env | {"USE_TORCH": "0"})
    assert done.returncode == 0, done.stderr


@needs("torch", "transformers")
@pytest.mark.exhaustive
def test_the_tutorial_runs_from_an_empty_folder(tmp_path):
    done = run_page(TUTORIAL, tmp_path, {"HF_DATASETS_CACHE": str(tmp_path / "cache")})
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("block", ["```console\n$ echo a\nb\n```", "```pycon\n>>> 1 + 1\n3\n```"])
def test_an_example_that_prints_something_else_fails(tmp_path, block):
    (tmp_path / "page.md").write_text(block)
    assert "but prints" in run_page(tmp_path / "page.md", tmp_path, {}).stderr


def test_what_is_generated_from_the_options_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts/generate.py"))
    assert script["STUB"].read_text() == script["stub"](), "run scripts/generate.py"
    assert script["MANUAL"].read_text() == script["manual"](), "run scripts/generate.py"


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text())]
    targets = [(page.parent / path if path else page, anchor) for page, path, anchor in links]
    assert [
        (path, anchor) for path, anchor in targets if not path.exists() or (anchor and anchor not in anchors(path))
    ] == []
