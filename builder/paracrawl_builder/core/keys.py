"""Names for results, made from what they depend on and from nothing else."""

import hashlib
import json
from dataclasses import fields
from typing import Any


def digest(*parts: Any) -> str:
    """Parts are JSON values, objects that state their `identity`, or dataclasses."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:20]


def _plain(value: Any) -> Any:
    if hasattr(value, "identity"):
        return value.identity
    return {each.name: getattr(value, each.name) for each in fields(value)}
