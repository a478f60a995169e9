"""The docs' examples run. `text` blocks are those that need the network or large files."""

import os
import re
import subprocess
import sys
from pathlib import Path

from paracrawl_builder.dataset.loading.sample import SAMPLE
from paracrawl_builder.dataset.scope import all_options
from support.running import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_example_runs(tmp_path):
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HF_HOME": str(tmp_path / "hf"),
    }
    scripts = [("sh", "paracrawl-context demo --keep demo")]
    for page in PAGES:
        for language in ("sh", "python"):
            if blocks := re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S):
                scripts.append((language, "".join(blocks)))
    assert {language for language, _ in scripts[1:]} == {"sh", "python"}
    for language, script in scripts:
        shell = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run([*shell, script], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, script + done.stderr


def test_every_option_is_documented_and_every_link_leads_somewhere():
    text = "".join(page.read_text() for page in PAGES)
    assert [option.flag for option in (*all_options(), SAMPLE) if f"`{option.flag}" not in text] == []
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert [link for link in links if not link.exists()] == []
