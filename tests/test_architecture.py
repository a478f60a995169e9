import re

from support.running import ROOT

PACKAGE = ROOT / "builder/paracrawl_builder"


def test_a_folder_imports_only_from_those_before_it_in_the_docs():
    table = [line for line in (ROOT / "docs/architecture.md").read_text().splitlines() if line.startswith("| `")]
    order = [name for line in table for name in re.findall(r"`(\w+)/`", line.split("|")[1])]
    assert sorted(order) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
    backwards = [
        f"{path.relative_to(PACKAGE)} imports {folder}.{module}"
        for number, name in enumerate(order)
        for path in (PACKAGE / name).rglob("*.py")
        for folder, module in re.findall(r"from paracrawl_builder\.(\w+)\.?(\w*)", path.read_text())
        if folder in order[number + 1 :]
    ]
    assert not backwards, "\n".join(backwards)
