"""The dataset card. What others wrote into it, in its header or around our part, stays."""

import os
import re
from collections.abc import Mapping
from typing import Any

import yaml

from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.templates import filled
from paracrawl_builder.errors import InputError
from paracrawl_builder.languages import short_code
from paracrawl_builder.names import SPLITS, Config
from paracrawl_builder.views.registry import VIEWS

BEGIN, END = "<!-- paracrawl-context: begin; rewritten by every build -->", "<!-- paracrawl-context: end -->"
_HEADER = re.compile(r"\A\ufeff?\s*---\r?\n(.*?)^---[ \t]*\r?$\n?", re.S | re.M)


def split_card(text: str) -> tuple[dict[str, Any], str]:
    found = _HEADER.match(text)
    try:
        header = yaml.load(found[1], yaml.CSafeLoader) if found else None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"The header of README.md is not valid YAML, so it cannot be added to: {error}") from error
    return header if isinstance(header, dict) else {}, text[found.end() :] if found else text


def card(entries: list[Entry], old: str, staged: Mapping[str, str]) -> str:
    """`staged` has, by an entry's key, the folder that its files lie under for the moment."""
    header, body = split_card(old)
    by_config: dict[str, list[Entry]] = {}
    for entry in entries:
        by_config.setdefault(entry.config, []).append(entry)
    foreign = {
        name: [each for each in _listed(header.get(name)) if each.get("config_name") not in by_config]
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
        "configs": foreign["configs"] + [_config(name, each, staged) for name, each in by_config.items()],
        "dataset_info": foreign["dataset_info"] + [_info(name, each) for name, each in by_config.items()],
    }
    before, _, rest = body.partition(BEGIN)
    has_contexts = any(column.endswith("_context") for entry in entries for column in entry.columns)
    ours = filled("card.md", entries=entries, has_contexts=has_contexts, about=_about)
    text = f"{before.strip()}\n\n{BEGIN}\n{ours}\n{END}\n\n{rest.partition(END)[2].strip()}"
    dumped = yaml.dump(header, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
    return f"---\n{dumped}---\n\n{text.strip()}\n"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _splits(entries: list[Entry]) -> dict[str, dict[str, Any]]:
    splits = {name: split for entry in entries for name, split in entry.splits.items()}
    return {name: splits[name] for name in SPLITS if name in splits}


def _config(name: str, entries: list[Entry], staged: Mapping[str, str]) -> dict[str, Any]:
    """The patterns are so narrow that they take none of the user's own files for rows."""
    patterns: dict[str, str] = {}
    for entry in entries:
        folder = os.path.join(staged.get(entry.origin.key, ""), Config.parse(name).folder)
        for split, about in entry.splits.items():
            patterns[split] = f"{folder}/{split}-*-of-{len(about['files']):05}.parquet"
    files = [{"split": split, "path": patterns[split]} for split in _splits(entries)]
    return {"config_name": name, "data_files": files}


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


def _about(entry: Entry) -> str:
    name = Config.parse(entry.config).view
    return view.about if (view := VIEWS.get(name)) else f"those of the view `{name}`"
