"""Tables 1 to 3 of the paragraph paper, for the report."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.text.tokens import as_text, words
from paracrawl_builder.engine import KEPT, Job, Runner, Step, Tally
from paracrawl_builder.files.parquet import read_shard
from paracrawl_builder.names import Pair
from paracrawl_builder.rows.filters.length import MinSentences
from paracrawl_builder.rows.rows import ROWS
from paracrawl_builder.sources.langid.leads import WRONG_LANGUAGE
from paracrawl_builder.store.pair.sentences import SENTENCE_PAIRS
from paracrawl_builder.views.paragraphs.extract import REPEATED

_LENGTHS = {"1": 1, "2": 2, "3": 3, "4": 4, "5 to 10": 10, "over 10": 2**31}  # the rows of Table 3, and their ends
_BY_LENGTH = ("lengths",)


def paper_tables(shards: Mapping[str, list[Path]], tally: Tally, pair: Pair, runner: Runner) -> dict[str, Any]:
    steps = [MeasureShard(path, split, pair) for split, paths in shards.items() for path in paths]
    sizes = Tally.sum(done.tally for done in runner.map("count words", steps))
    pairs, lengths = tally[SENTENCE_PAIRS], sizes[_BY_LENGTH]
    # Whatever took whole paragraphs out, but for the two rules that the paper counts with the extraction.
    cleaning = {KEPT, WRONG_LANGUAGE, *tally[ROWS, "paragraphs"]} - {REPEATED, MinSentences.reason}
    columns = ["paragraphs", "sentences", *(f"{language} words" for language in pair.languages)]
    return {
        "Table 1: size": [["split", *columns], *([split, *(sizes[(split,)][c] for c in columns)] for split in shards)],
        "Table 2: sentence pairs left": [
            ["step", "sentence pairs"],
            ["aligned", pairs.total()],
            ["after paragraph extraction", sum(pairs[reason] for reason in cleaning)],
            ["after cleaning", pairs[KEPT]],
        ],
        "Table 3: paragraph length": [
            ["sentences", "share of paragraphs"],
            *([name, f"{lengths[name] / lengths.total():.2%}"] for name in _LENGTHS if lengths[name]),
        ],
    }


@dataclass(frozen=True)
class MeasureShard(Step[None]):
    shard: Path
    split: str
    pair: Pair

    def run(self, job: Job) -> None:
        for batch in read_shard(self.shard, list(self.pair.languages)):
            lengths = lengths_of(batch[self.pair.source])
            job.tally.count((self.split,), "paragraphs", len(lengths))
            job.tally.count((self.split,), "sentences", lengths.sum())
            job.tally.count_each(_BY_LENGTH, list(_LENGTHS), np.searchsorted(list(_LENGTHS.values()), lengths))
            for language in self.pair.languages:
                texts = as_text(batch[language], " ").to_pylist()
                job.tally.count((self.split,), f"{language} words", sum(len(words(text)) for text in texts))
