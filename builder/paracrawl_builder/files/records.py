"""JSON files that carry a checksum of their own content."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from paracrawl_builder.core.keys import digest
from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.commit import write_text

_SUM, _METHOD = "checksum", "checksum_method"  # two keys, so that no one flipped bit makes a record look unchecked
_LIST = "checked_list"


def record_text(value: Any, indent: int | None = None) -> str:
    content = json.loads(json.dumps(value if isinstance(value, dict) else {_LIST: value})) | {_METHOD: "sha256"}
    return json.dumps(content | {_SUM: digest(content)}, indent=indent)


def parsed_record(data: bytes | str, where: object) -> Any:
    """Records of format 1 have no checksum."""
    try:
        value = json.loads(data)
    except ValueError:
        raise DamagedFile(where, "it is not JSON" if data else "it is empty") from None
    if not isinstance(value, dict) or not {_SUM, _METHOD} & value.keys():
        return value
    if value.pop(_SUM, None) != digest(value):
        raise DamagedFile(where, "its checksum is wrong")
    del value[_METHOD]
    return value.get(_LIST, value)


def write_json(path: Path, value: Any) -> None:
    write_text(path, record_text(value))


def read_json(path: Path) -> Any:
    """None if there is no such file."""
    try:
        return parsed_record(path.read_bytes(), path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_memo(path: Path) -> Any:
    """For a record that can be done without: None also if it is damaged."""
    with suppress(DamagedFile):
        return read_json(path)
    return None
