"""`pivot`: from English-X to Y-X, by machine-translating the English side."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import hashes_of, lengths_of
from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Job, Tally
from paracrawl_builder.engine.tally import ALWAYS_TOLERATED, MAX_DAMAGED
from paracrawl_builder.errors import DamagedFile, InputError
from paracrawl_builder.files.records import parsed_record, record_text
from paracrawl_builder.files.source import Progress
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.rows.filters.faults import DropFaulty
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.sources.bitext.inputs import COLUMNS, describe_inputs, find_inputs
from paracrawl_builder.sources.langid.leads import MOST_LEAD, WRONG_LANGUAGE, leads
from paracrawl_builder.sources.tmx.units import EMPTY
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.sentences.blocks import Bitext, Block, grouped, read_blocks
from paracrawl_builder.views.sentences.normalising import normalised
from paracrawl_builder.views.sentences.translator import (
    API_KEY_ENV,
    CONCURRENCY,
    MAX_TOKENS,
    PROMPT,
    REFUSED,
    Translator,
)
from paracrawl_builder.views.sentences.view import Sentences, sentence_rows
from paracrawl_builder.views.view import TEXT, Inputs, Order, Rendering


@dataclass(frozen=True)
class Pivot:
    bitext: Bitext
    pair: Pair  # of that
    translator: Translator
    licence: None = None


class PivotedSentences(Sentences):
    command = "pivot"
    options = (COLUMNS, PROMPT, MAX_TOKENS, CONCURRENCY, API_KEY_ENV, MAX_DAMAGED)

    def __init__(self, files: Sequence[str], pair: Pair, translator: Translator) -> None:
        self._files, self._pair, self._translator = files, pair, translator

    def columns(self, options: Options) -> pa.Schema:
        return pa.schema([*super().columns(options), ("synthetic", pa.bool_()), ("model", TEXT)])

    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        return Pivot(Bitext(find_inputs(list(self._files), self._pair, options[COLUMNS])), self._pair, self._translator)

    def arguments(self, config: Config, inputs: Pivot) -> str:
        server = f"--server URL --server-model {self._translator.public_name}"
        return f"{describe_inputs(inputs.bitext.inputs)} --pair {self._pair} --into {config.pair.source} {server}"

    def render(self, order: Order) -> Rendering:
        order.store.require_writable("save the translations")
        blocks, unread = read_blocks(order.inputs.bitext.inputs, self._pair, order.options[MAX_DAMAGED], order.runner)
        journals = order.store.translations / digest(self._translator)
        groups = grouped(blocks, order.part_count(sum(block.size for block in blocks)))
        parts = [PivotedRows(group, order.pair, self._translator, journals) for group in groups]
        return Rendering(parts, unread, [DropFaulty()], alone=True)


@dataclass(frozen=True)
class PivotedRows(Part):
    blocks: list[Block]
    pair: Pair
    translator: Translator
    journals: Path

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        for number, block in enumerate(self.blocks):
            yield self._rows(block, job.tally, partial(self._report, job, number))

    def _report(self, job: Job, blocks_done: int, share: float) -> None:
        job.progress((blocks_done + share) / len(self.blocks))

    def _rows(self, block: Block, tally: Tally, progress: Progress) -> pa.RecordBatch:
        source, other = (normalised(side, tally) for side in block.read().columns)
        is_usable = np.minimum(lengths_of(source), lengths_of(other)) > 0
        asked, sentences = source.filter(is_usable), source.to_pylist()
        journal = self.journals / f"{digest(hashes_of(asked).tolist())}.jsonl"
        known = _translated(asked.to_pylist(), self.translator, progress, journal)
        answers = [known[each] if usable else ("", EMPTY) for each, usable in zip(sentences, is_usable, strict=True)]
        texts = normalised(pa.array([translation for translation, _ in answers], pa.string()), tally)
        faults = map(_fault, sentences, texts.to_pylist(), leads(texts.to_pylist(), self.translator.target))
        reasons = pa.array([known or found for (_, known), found in zip(answers, faults, strict=True)], pa.string())
        constants = {"synthetic": True, "model": self.translator.public_name, "input": block.input}
        more = {name: pa.repeat(value, len(texts)) for name, value in constants.items()}
        return sentence_rows(texts, other, self.pair, fault=reasons, **more)


def _fault(sentence: str, translation: str, other_language_lead: float) -> str | None:
    if not translation:
        return "translation empty"
    if other_language_lead > MOST_LEAD:
        return WRONG_LANGUAGE
    return "translation repeats the source" if translation == sentence and " " in sentence else None


def _translated(
    sentences: list[str], translator: Translator, progress: Progress, journal: Path
) -> dict[str, tuple[str, str | None]]:
    """Each answer is appended to the journal as it comes, so that a killed run asks for none again."""
    answers = {}
    for line in journal.read_bytes().split(b"\n") if journal.exists() else ():
        with suppress(DamagedFile):  # such as the line that a kill cut off
            sentence, text, fault = parsed_record(line, journal)
            answers[sentence] = text, fault
    journal.parent.mkdir(parents=True, exist_ok=True)
    pool, refused = ThreadPoolExecutor(translator.options[CONCURRENCY]), 0
    try:
        asked = {pool.submit(translator, each): each for each in dict.fromkeys(sentences) if each not in answers}
        with journal.open("ab", buffering=0) as file:
            for number, future in enumerate(as_completed(asked), 1):
                text, fault = answers[asked[future]] = future.result()
                progress(number / len(asked))
                refused += fault == REFUSED
                if refused > ALWAYS_TOLERATED + number // 10 or refused == len(sentences):
                    raise InputError(f"The server refuses the requests: {text}. Check --server-model and --max-tokens.")
                if fault != REFUSED:
                    file.write(b"\n" + record_text([asked[future], text, fault]).encode())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return answers
