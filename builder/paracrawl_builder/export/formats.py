"""The export formats. Each takes the rows of any view."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.bitext.running_context import preceding
from paracrawl_builder.errors import OptionError
from paracrawl_builder.export.text_files import on_one_line, text_files, with_part, write_lines
from paracrawl_builder.files.batches import lists_of
from paracrawl_builder.names import DOCUMENT, LINE_BREAK, SEPARATOR, Config, language_name
from paracrawl_builder.output.columns import sentence_columns
from paracrawl_builder.shape.shaper import as_lists


@dataclass(frozen=True)
class Rows:
    """A batch of any view, seen as sentence pairs."""

    batch: pa.RecordBatch
    config: Config
    window: int  # for contexts that are made from a row's own earlier sentences
    first: int  # number of its first pair in the export, from 0

    @property
    def is_lists(self) -> bool:
        return pa.types.is_list(self.batch[sentence_columns(self.config)[0]].type)

    def documents(self, side: int) -> pa.ListArray:
        column = self.batch[sentence_columns(self.config)[side]]
        return column if self.is_lists else lists_of(column, np.ones(len(column), np.int64))

    def sentences(self, side: int) -> pa.Array:
        return self.documents(side).flatten()

    def contexts(self, side: int) -> pa.Array:
        if not self.is_lists:
            return self._joined(side, "context")
        documents = self.documents(side).to_pylist()
        has_marks = "new_paragraph" in self.batch.schema.names
        marks = self.batch["new_paragraph"].to_pylist() if has_marks else [[False] * len(each) for each in documents]
        return pa.array(
            [c for both in zip(documents, marks, strict=True) for c in preceding(*both, self.window)], pa.string()
        )

    def urls(self, side: int) -> pa.Array:
        name = f"{self.config.pair.languages[side]}_url"
        if name not in self.batch.schema.names:
            return self._joined(side, "urls")
        return self.batch[name].take(pc.list_parent_indices(self.documents(side)))

    def _joined(self, side: int, kind: str) -> pa.Array:
        name = f"{self.config.pair.languages[side]}_{kind}"
        if name not in self.batch.schema.names:
            return pa.repeat("", self.batch.num_rows)
        column = self.batch[name]
        return pc.binary_join(column, SEPARATOR) if pa.types.is_list(column.type) else column


def _dual_encoder(rows: Rows, files: list[IO[bytes]], side: int) -> None:
    write_lines(files[0], rows.sentences(0), rows.contexts(side), rows.sentences(1))


def _moses(rows: Rows, files: list[IO[bytes]], side: int) -> None:
    columns = [rows.sentences(0), rows.sentences(1), *map(rows.contexts, rows.config.context_sides)]
    for file, column in zip(files, columns, strict=True):
        write_lines(file, column)


def _g_transformer(rows: Rows, files: list[IO[bytes]], side: int) -> None:
    for number, file in enumerate(files):
        documents = rows.documents(number)
        sentences = pc.replace_substring(on_one_line(documents.flatten()), DOCUMENT, "‹d›")
        starts = documents.offsets.to_numpy()[:-1] - documents.offsets[0].as_py()
        order = np.insert(np.arange(len(sentences)), starts, len(sentences))
        write_lines(file, pa.concat_arrays([sentences, pa.array([DOCUMENT])]).take(order))


def _chat(rows: Rows, files: list[IO[bytes]], side: int) -> None:
    names = [language_name(language) for language in rows.config.pair.languages]
    texts = [pc.binary_join(rows.documents(number), "\n").to_pylist() for number in (0, 1)]
    # One context: several would read as one text that never was.
    contexts = [""] * len(texts[0]) if rows.is_lists else pc.list_element(as_lists(rows.contexts(side)), 0).to_pylist()
    for context, source, target in zip(contexts, *texts, strict=True):
        lines = "\n".join(line.strip() for line in context.split(LINE_BREAK)).strip()
        request = f"Translate from {names[0]} into {names[1]}:\n{source}"
        request = f"Preceding text in {names[side]}:\n{lines}\n\n{request}" if lines else request
        line = orjson.dumps(
            {"messages": [{"role": "user", "content": request}, {"role": "assistant", "content": target}]}
        )
        for character in "\x85\u2028\u2029" if not line.isascii() else ():
            line = line.replace(character.encode(), b"\\u%04x" % ord(character))
        files[0].write(line + b"\n")


def _per_line(rows: Rows, files: list[IO[bytes]], side: int) -> None:
    numbers = pa.array(np.arange(1, len(rows.sentences(side)) + 1) + rows.first).cast(pa.string())
    write_lines(files[0], numbers, rows.urls(side), rows.sentences(side), rows.contexts(side))


FORMATS: dict[str, Callable[[Rows, list[IO[bytes]], int], None]] = {
    "dual-encoder": _dual_encoder,
    "moses": _moses,
    "g-transformer": _g_transformer,
    "chat": _chat,
    "per-line": _per_line,
}


def export(
    batches: Iterable[pa.RecordBatch], config: Config, name: str, path: Path, side: int | None, window: int
) -> tuple[int, list[Path]]:
    """Returns the number of sentence pairs, and the files. `side` is the one whose context is written."""
    sides = config.context_sides
    if side is not None and sides and side not in sides:
        raise OptionError(f"{config} has no {config.pair.languages[side]} contexts")
    side = (sides or (0,))[0] if side is None else side
    parts = [*config.pair.languages] + [f"{config.pair.languages[n]}_context" for n in sides] * (name == "moses")
    paths = [with_part(path, part) for part in parts] if name in ("moses", "g-transformer") else [path]
    count = 0
    with text_files(paths) as files:
        for batch in batches:
            rows = Rows(batch, config, window, count)
            FORMATS[name](rows, files, side)
            count += len(rows.sentences(0))
    return count, paths
