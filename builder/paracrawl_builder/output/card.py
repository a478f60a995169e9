"""The dataset card. What others wrote into it, in its header or around our part, stays."""

import re
from collections.abc import Collection
from typing import Any

import yaml

from paracrawl_builder.errors import InputError
from paracrawl_builder.names import CONTEXT_VIEWS, SPLITS, Config, short_code
from paracrawl_builder.output.entry import Entry

BEGIN, END = "<!-- paracrawl-context: begin; rewritten by every build -->", "<!-- paracrawl-context: end -->"
_HEADER = re.compile(r"\A\ufeff?\s*---\r?\n(.*?)^---[ \t]*\r?$\n?", re.S | re.M)

ABOUT = {
    "src_contexts": "sentence pairs with the text before the source sentence",
    "trg_contexts": "sentence pairs with the text before the target sentence",
    "both_contexts": "sentence pairs with the text before both sentences",
    "aligned_contexts": "sentence pairs with one context a side, from two pages that translate each other",
    "paragraphs": "parallel paragraphs, as lists of aligned sentences",
    "documents": "the aligned sentences of two pages, in order",
    "sentences": "sentence pairs",
    "titles": "titles of Wikipedia articles, under CC BY-SA: credit Wikipedia's contributors and share alike",
}
MARKERS = """In a context, `<docline>` stands for a line break, and ` ||| ` separates the contexts of different pages.
Where a page itself had these, they read `‹docline›` and `¦¦¦`."""
LIMITS = """## Limits

- This is text from the web. Unless the options above say otherwise it is unfiltered: it can be wrong, offensive or
  machine-translated, and can hold personal data. No option removes all of that.
- A context is whatever stood before the sentence, menus included. Only in `aligned_contexts`, `paragraphs` and
  `documents` do the two sides come from pages that were paired with each other.
- A licence named here is that of the collection. Rights in the pages' text stay with their authors."""
CONTEXT_CITATION = """@inproceedings{pal-etal-2024-document,
  title = "Document-Level Machine Translation with Large-Scale Public Parallel Corpora",
  author = "Pal, Proyag and Birch, Alexandra and Heafield, Kenneth",
  booktitle = "Proceedings of the 62nd Annual Meeting of the Association for Computational Linguistics",
  year = "2024",
  pages = "13185--13197",
  url = "https://aclanthology.org/2024.acl-long.712",
}"""
PARAGRAPH_CITATION = (
    'The paragraph rules are those of "Exploring Paracrawl for Document-level Neural Machine Translation".'
)


def split_card(text: str) -> tuple[dict[str, Any], str]:
    found = _HEADER.match(text)
    try:
        header = yaml.safe_load(found[1]) if found else None
    except yaml.YAMLError as error:
        raise InputError(f"The header of README.md is not valid YAML, so it cannot be added to: {error}") from error
    return header if isinstance(header, dict) else {}, text[found.end() :] if found else text


def card(entries: list[Entry], old: str = "", earlier: Collection[str] = ()) -> str:
    """`earlier` are the configs that were ours in the old card."""
    header, body = split_card(old)
    by_config: dict[str, list[Entry]] = {}
    for entry in entries:
        by_config.setdefault(entry.config, []).append(entry)
    foreign = {
        name: [each for each in _listed(header.get(name)) if each.get("config_name") not in {*by_config, *earlier}]
        for name in ("configs", "dataset_info")
    }
    languages = {short_code(each) for name in by_config for each in Config.parse(name).pair.languages}
    licences = {entry.origin.licence or "unknown" for entry in entries}
    if foreign["configs"]:
        languages |= set(_listed(header.get("language")))
        licences |= set(_listed(header.get("license")))
    header |= {
        "language": sorted(languages, key=str),
        "license": sorted(licences)[0] if len(licences) == 1 else sorted(licences),
        "task_categories": header.get("task_categories", ["translation"]),
        "configs": foreign["configs"] + [_config(name, each) for name, each in by_config.items()],
        "dataset_info": foreign["dataset_info"] + [_info(name, each) for name, each in by_config.items()],
    }
    before, _, rest = body.partition(BEGIN)
    text = f"{before.strip()}\n\n{BEGIN}\n{_body(entries)}\n{END}\n\n{rest.partition(END)[2].strip()}"
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---\n\n{text.strip()}\n"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _splits(entries: list[Entry]) -> dict[str, dict[str, Any]]:
    splits = {name: split for entry in entries for name, split in entry.splits.items()}
    return {name: splits[name] for name in SPLITS if name in splits}


def _config(name: str, entries: list[Entry]) -> dict[str, Any]:
    folder = Config.parse(name).folder
    return {
        "config_name": name,
        "data_files": [{"split": s, "path": f"{folder}/{s}-*.parquet"} for s in _splits(entries)],
    }


def _info(name: str, entries: list[Entry]) -> dict[str, Any]:
    features = [
        {"name": column, "sequence" if kind.startswith("list") else "dtype": kind.removeprefix("list of ")}
        for column, kind in entries[0].columns.items()
    ]
    splits = [
        {"name": split, "num_bytes": about["bytes"], "num_examples": about["rows"]}
        for split, about in _splits(entries).items()
    ]
    size = sum(size for entry in entries for size in entry.files.values())
    return {
        "config_name": name,
        "features": features,
        "splits": splits,
        "download_size": size,
        "dataset_size": sum(each["num_bytes"] for each in splits),
    }


def _body(entries: list[Entry]) -> str:
    views = {Config.parse(entry.config).view for entry in entries}
    sections = ["# Parallel text made with paracrawl-context"]
    if entries:
        example = f'datasets.load_dataset("FOLDER_OR_REPO", "{entries[0].config}")'
        sections.append(f"```python\n{example}\n```\n\n`report.html` shows what was kept, and why the rest was not.")
    sections += [MARKERS] * bool(views & set(CONTEXT_VIEWS)) + [_section(entry) for entry in entries] + [LIMITS]
    sections.append(
        f"## Citation\n\nCite the data's sources, and for the contexts:\n\n```bibtex\n{CONTEXT_CITATION}\n```"
    )
    return "\n\n".join(sections + [PARAGRAPH_CITATION] * ("paragraphs" in views))


def _section(entry: Entry) -> str:
    rows = ", ".join(f"{about['rows']:,} in `{split}`" for split, about in entry.splits.items())
    columns = ", ".join(f"`{name}` ({kind})" for name, kind in entry.columns.items())
    synthetic = " The first side is **machine-translated**." if entry.origin.kind == "pivot" else ""
    licence = entry.origin.licence or "unknown, since none was stated for the data that went in"
    # Indented, so that nothing in a file's name can end the block.
    command = " ".join(entry.origin.command.split()).replace("<!--", "<! --")
    return (
        f"## {entry.config}\n\nRows are {ABOUT[Config.parse(entry.config).view]}.{synthetic}\n\n"
        f"- Rows: {rows}\n- Columns: {columns}\n- Licence: {licence}\n\n"
        f"Made with version {entry.version}:\n\n    {command}"
    )
