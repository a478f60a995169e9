"""JSON Lines for tuning a language model: a request with its context, and the translation. A gap ends a passage."""

from typing import IO, Any

import orjson
import pyarrow as pa

from paracrawl_builder.core.options import Option
from paracrawl_builder.dataset.exports.format import CONTEXT_SIDE, Export, Pairs, sides_with_contexts
from paracrawl_builder.files.text_files import WIDE_BREAKS
from paracrawl_builder.names import LINE_BREAK, SIDES, language_name


class Chat(Export):
    name = "chat"
    joins_contexts = False  # several would read as one text that never was

    def options(self, columns: pa.Schema) -> list[Option[Any]]:
        return [CONTEXT_SIDE] if sides_with_contexts(columns) else []

    def carried(self, side: str) -> set[str]:
        return {f"{side}_context", "new_paragraph", "gap"}

    def record(self, request: dict[str, str], answer: dict[str, str]) -> dict[str, Any]:
        return {"messages": [request, answer]}

    def write(self, pairs: Pairs, files: list[IO[bytes]]) -> None:
        names = dict(zip(SIDES, map(language_name, pairs.pair.languages), strict=True))
        texts = [pairs.passages(side).to_pylist() for side in SIDES]
        contexts = [""] * len(texts[0]) if pairs.are_lists else pairs.contexts(pairs.side).to_pylist()
        for context, source, target in zip(contexts, *texts, strict=True):
            lines = "\n".join(line.strip() for line in context.split(LINE_BREAK)).strip()
            request = f"Translate from {names['source']} into {names['target']}:\n{source}"
            request = f"Preceding text in {names[pairs.side]}:\n{lines}\n\n{request}" if lines else request
            line = orjson.dumps(
                self.record({"role": "user", "content": request}, {"role": "assistant", "content": target})
            )
            for character in () if line.isascii() else WIDE_BREAKS:
                line = line.replace(character.encode(), b"\\u%04x" % ord(character))
            files[0].write(line + b"\n")


class PromptCompletion(Chat):
    """The same two messages apart, so that a trainer takes the loss on the translation alone."""

    name = "prompt-completion"

    def record(self, request: dict[str, str], answer: dict[str, str]) -> dict[str, Any]:
        return {"prompt": [request], "completion": [answer]}
