"""Plain sentence pairs, in ALIA's four columns."""

import pyarrow as pa

from paracrawl_builder.core.options import Options
from paracrawl_builder.errors import OptionError
from paracrawl_builder.languages import short_tag
from paracrawl_builder.names import SIDES, Config, Pair
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.view import TEXT, Inputs, Order, Rendering, View


class Sentences(View):
    name = "sentences"
    about = "sentence pairs"

    def columns(self, options: Options) -> pa.Schema:
        return pa.schema([(name, TEXT) for name in (*SIDES, "l1", "l2")])

    def side_names(self, pair: Pair) -> dict[str, str]:
        return {"source": "l1_sentence", "target": "l2_sentence"}

    def mirrored(self, neutral: str) -> str:
        return {"l1": "l2", "l2": "l1"}.get(neutral) or super().mirrored(neutral)

    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        raise OptionError(f"{config} is made by `paracrawl-context clean`, and loaded with prebuilt=")

    def render(self, order: Order) -> Rendering:
        raise NotImplementedError("only its subclasses have inputs")


def sentence_rows(source: pa.Array, target: pa.Array, pair: Pair, **more: pa.Array) -> pa.RecordBatch:
    first, second = (pa.repeat(short_tag(language), len(source)) for language in pair.languages)
    return pa.record_batch({"source": source, "target": target, "l1": first, "l2": second, **more})
