"""`pivot`: from English-X to Y-X, by machine-translating the English side."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.bitext.blocks import Block, grouped, read_blocks
from paracrawl_builder.bitext.inputs import Input, describe_inputs
from paracrawl_builder.bitext.normalize import normalized
from paracrawl_builder.bitext.readers import SOURCE
from paracrawl_builder.bitext.translator import REFUSED, Translator
from paracrawl_builder.build.plan import origin_of
from paracrawl_builder.build.session import session
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.batches import hashes_of, numbers_of, with_columns
from paracrawl_builder.files.keys import digest
from paracrawl_builder.files.source import Progress
from paracrawl_builder.filters.language import MARGIN, LanguageCheck, leads
from paracrawl_builder.index.tmx_units import EMPTY
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.options import Options, flags_of
from paracrawl_builder.output.columns import sentence_rows
from paracrawl_builder.output.entry import Entry
from paracrawl_builder.output.shards import ShardWriter, shard_count
from paracrawl_builder.tasks.tally import ALWAYS_TOLERATED, KEPT, Tally
from paracrawl_builder.tasks.task import Job, Task
from paracrawl_builder.views.work import Rendered, shards_of

NO_TRANSLATION, COPIED = "translation empty", "translation repeats the source"


def pivot(
    inputs: list[Input], pair: Pair, translator: Translator, options: Options, out: Path, progress: bool = False
) -> Entry:
    if translator.target in pair.languages:
        raise OptionError(f"--into must be a third language, not one of {pair}")
    config, asked = Config(Pair(translator.target, pair.target), "sentences"), translator.options
    own = [
        flags_of(asked.__dataclass_fields__[n], v) for n, v in asked.changed().items() if n in ("prompt", "max_tokens")
    ]
    named = f"--pair {pair} --into {translator.target} --server URL --server-model {_public_name(translator.model)}"
    method = [translator.model, translator.source, translator.target, asked.prompt, asked.max_tokens]
    origin = origin_of(
        "pivot", " ".join([describe_inputs(inputs), named, *own]).replace("\n", "\\n"), [inputs, method], None, options
    )
    with session(out, options.running, progress) as run:
        if entry := run.out.current(config, origin.key):
            return entry
        work, journals = run.work(origin.key), run.store.translations / digest(method)
        blocks, unread = read_blocks(inputs, pair, options.sources.max_damaged, work.scratch, work.runner)
        groups = enumerate(grouped(blocks, shard_count(sum(block.size for block in blocks))))
        tasks = [Task(work.shards / f"{n:05}", _pivot, (group, config, translator, journals)) for n, group in groups]
        results = work.runner.run("translate", tasks, alone=True)
        tally = Tally.sum([unread, *(done.tally for done in results)])
        return run.add(Rendered(config, {"train": shards_of(results, config.view)}, tally), origin)


def _public_name(model: str) -> str:
    """Servers may call a model by its path."""
    return Path(model).name if model.startswith(("/", ".", "~")) else model


def _pivot(job: Job, blocks: list[Block], config: Config, translator: Translator, journals: Path) -> None:
    with ShardWriter(job.folder, config.view, job.tally) as writer:
        for number, block in enumerate(blocks):

            def progress(share: float, number: int = number) -> None:
                job.progress((number + share) / len(blocks))

            source, other = map(normalized, block.read().columns)
            usable = np.minimum(*(numbers_of(pc.binary_length(side)) for side in (source, other))) > 0
            source, other = source.filter(usable), other.filter(usable)
            sentences = source.to_pylist()
            answers = _translated(
                sentences, translator, progress, journals / f"{digest(hashes_of(source).tolist())}.jsonl"
            )
            texts = normalized(pa.array([answers[each][0] for each in sentences], pa.string()))
            wrong = leads(texts.to_pylist(), translator.target) > MARGIN
            reasons = [
                answers[sentence][1] or _fault(sentence, text, is_wrong)
                for sentence, text, is_wrong in zip(sentences, texts.to_pylist(), wrong, strict=True)
            ]
            marks = {
                "synthetic": pa.repeat(True, len(texts)),
                "model": pa.repeat(_public_name(translator.model), len(texts)),
            }
            rows = with_columns(sentence_rows(texts, other, config.pair), **marks)
            writer.write(rows.filter(pa.array([not reason for reason in reasons], pa.bool_())))
            lost = Counter(filter(None, reasons)) + Counter({EMPTY: int((~usable).sum())})
            writer.drop(lost)
            for outcome, count in {KEPT: reasons.count(None), **lost}.items():
                job.tally.count((SOURCE, block.input), outcome, count)


def _fault(sentence: str, text: str, is_wrong_language: bool) -> str | None:
    if not text:
        return NO_TRANSLATION
    return LanguageCheck.reason if is_wrong_language else COPIED if text == sentence and " " in text else None


def _translated(
    sentences: list[str], translator: Translator, progress: Progress, journal: Path
) -> dict[str, tuple[str, str | None]]:
    """Each answer is appended to the journal as it comes, so that a killed run asks for none again."""
    answers = {}
    for line in journal.read_bytes().split(b"\n") if journal.exists() else ():
        with suppress(ValueError):  # the line that a kill cut off
            sentence, text, fault = json.loads(line)
            answers[sentence] = text, fault
    journal.parent.mkdir(parents=True, exist_ok=True)
    pool, refused = ThreadPoolExecutor(translator.options.concurrency), 0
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
                    file.write(b"\n" + json.dumps([asked[future], text, fault]).encode())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return answers
