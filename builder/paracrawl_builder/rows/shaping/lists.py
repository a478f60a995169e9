"""Contexts as lists instead of joined strings."""

from dataclasses import dataclass

import pyarrow as pa

from paracrawl_builder.core.options import switch
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import COMPANIONS, Rows
from paracrawl_builder.rows.stage import Shaping


@dataclass(frozen=True)
class AsList(Shaping):
    is_on: bool
    option = switch("as_list", "give contexts as a list instead of joining them by |||")
    keeps_rows = True

    def apply(self, rows: Rows) -> Rows:
        for side in rows.context_sides:
            rows = rows.with_contexts(side, rows.contexts(side))
        return rows

    def schema(self, columns: pa.Schema) -> pa.Schema:
        names = [f"{side}_{name}" for side in SIDES for name in ("context", *COMPANIONS)]
        return pa.schema([each.with_type(pa.list_(pa.string())) if each.name in names else each for each in columns])
