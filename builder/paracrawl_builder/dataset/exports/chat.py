"""JSON Lines of `messages`: a request with the first context, and the translation. A gap in a document ends one."""

from typing import IO, Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.options import Option
from paracrawl_builder.core.text.tokens import as_lists
from paracrawl_builder.dataset.exports.format import CONTEXT_SIDE, Export, Pairs, sides_with_contexts
from paracrawl_builder.files.text_files import WIDE_BREAKS
from paracrawl_builder.names import LINE_BREAK, SIDES, language_name


class Chat(Export):
    name = "chat"

    def options(self, columns: pa.Schema) -> list[Option[Any]]:
        return [CONTEXT_SIDE] if sides_with_contexts(columns) else []

    def write(self, pairs: Pairs, files: list[IO[bytes]]) -> None:
        names = dict(zip(SIDES, map(language_name, pairs.pair.languages), strict=True))
        # One context: several would read as one text that never was.
        texts = [pairs.passages(side).to_pylist() for side in SIDES]
        contexts = (
            [""] * len(texts[0])
            if pairs.are_lists
            else pc.list_element(as_lists(pairs.column(f"{pairs.side}_context")), 0).to_pylist()
        )
        for context, source, target in zip(contexts, *texts, strict=True):
            lines = "\n".join(line.strip() for line in context.split(LINE_BREAK)).strip()
            request = f"Translate from {names['source']} into {names['target']}:\n{source}"
            request = f"Preceding text in {names[pairs.side]}:\n{lines}\n\n{request}" if lines else request
            messages = [{"role": "user", "content": request}, {"role": "assistant", "content": target}]
            line = orjson.dumps({"messages": messages})
            for character in () if line.isascii() else WIDE_BREAKS:
                line = line.replace(character.encode(), b"\\u%04x" % ord(character))
            files[0].write(line + b"\n")
