"""The columns of every view."""

import pyarrow as pa

from paracrawl_builder.names import Config, Pair, short_code
from paracrawl_builder.options import Options

TEXT, NUMBER, REAL = pa.string(), pa.int32(), pa.float32()
SENTENCES = pa.schema([(name, TEXT) for name in ("l1_sentence", "l2_sentence", "l1", "l2")])


def schema_of(config: Config, options: Options) -> pa.Schema:
    """Before shaping."""
    source, target = languages = config.pair.languages

    def both(name: str, kind: pa.DataType) -> list[tuple[str, pa.DataType]]:
        return [(f"{language}_{name}", kind) for language in languages]

    pairing = [("shared_units", NUMBER), ("pairing_strength", REAL)]
    if config.context_sides:
        sides = [languages[side] for side in config.context_sides]
        extras = ["following"] * bool(options.contexts.following) + ["urls"] * options.contexts.with_urls
        names = [source, *(f"{each}_context" for each in sides), target, *(f"{s}_{e}" for e in extras for s in sides)]
        columns = [(name, TEXT) for name in names]
        if config.view == "aligned_contexts":
            columns += [*both("url", TEXT), ("unit_id", TEXT), ("collection", TEXT), ("bicleaner", REAL)]
            columns += [*both("start", NUMBER), *both("end", NUMBER), *both("match", TEXT), *both("pages", NUMBER)]
            columns += pairing
        return pa.schema(columns)
    aligned = [(source, pa.list_(TEXT)), (target, pa.list_(TEXT)), *both("url", TEXT)]
    if config.view == "paragraphs":
        return pa.schema([*aligned, *both("line", NUMBER)])
    if config.view == "documents":
        marks = [("new_paragraph", pa.list_(pa.bool_())), ("gap", pa.list_(pa.bool_()))]
        units = [("unit_id", pa.list_(TEXT)), ("bicleaner", pa.list_(REAL))]
        return pa.schema([*aligned, *both("line", pa.list_(NUMBER)), *marks, *units, *pairing])
    return SENTENCES


def sentence_columns(config: Config) -> tuple[str, str]:
    return ("l1_sentence", "l2_sentence") if config.view in ("sentences", "titles") else config.pair.languages


def sentence_rows(source: pa.Array, target: pa.Array, pair: Pair) -> pa.RecordBatch:
    """ALIA's four columns, which name languages by two letters."""
    codes = (pa.repeat(short_code(language), len(source)) for language in pair.languages)
    return pa.record_batch([source, target, *codes], schema=SENTENCES)


def by_language(batch: pa.RecordBatch, config: Config, schema: pa.Schema) -> pa.RecordBatch:
    """Steps call the sides `source` and `target`; rows call them by their languages."""
    names = {"source": config.pair.source, "target": config.pair.target}
    parts = (name.partition("_") for name in batch.schema.names)
    renamed = batch.rename_columns([names.get(side, side) + joint + rest for side, joint, rest in parts])
    return renamed.select(schema.names).cast(schema)
