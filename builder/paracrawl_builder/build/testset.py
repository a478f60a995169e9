"""Writing a converted test set into OUT."""

import shlex
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.build.plan import origin_of
from paracrawl_builder.build.session import session
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import CONTEXT_SIDES, Config, Pair
from paracrawl_builder.options import Options
from paracrawl_builder.output.columns import NUMBER, TEXT, schema_of
from paracrawl_builder.output.entry import Entry
from paracrawl_builder.output.shards import ShardWriter
from paracrawl_builder.tasks.tally import Tally
from paracrawl_builder.testsets.convert import read_testset
from paracrawl_builder.views.work import Rendered

_EXTRAS = {"document_id": TEXT, "segment_id": NUMBER, "antecedent_distance": NUMBER}


def add_testset(
    files: list[str], pair: Pair, split: str, documents: Path | None, options: Options, out: Path
) -> list[Entry]:
    sources = [Source.at(file) for file in files]
    rows = read_testset(sources, pair, options.contexts.window, documents)
    columns = {name: pa.array(values, _EXTRAS.get(name, pa.list_(TEXT))) for name, values in rows.extras.items()}
    for side, language in enumerate(pair.languages):
        columns |= {
            language: pa.array(rows.sentences[side], TEXT),
            f"{language}_context": pa.array(rows.contexts[side], TEXT),
        }
    arguments = (
        f"{shlex.join(each.label for each in sources)} --pair {pair} --split {split}"
        + " --documents DIR" * bool(documents)
    )
    origin, entries = origin_of("testset", arguments, sources, None, options), []
    with session(out, options.running, progress=False) as run:
        folder = run.work(origin.key).shards
        folder.mkdir(parents=True, exist_ok=True)
        for view in CONTEXT_SIDES:
            config, tally = Config(pair, view), Tally()
            with ShardWriter(folder, view, tally) as writer:
                writer.write(
                    pa.record_batch({n: columns[n] for n in (*schema_of(config, options).names, *rows.extras)})
                )
                writer.drop({"document without a translation": rows.untranslated})
            entries.append(run.add(Rendered(config, {split: list(folder.glob(f"{view}.parquet"))}, tally), origin))
    return entries
