"""A run's counts as people read them, for the terminal and for the report."""

from collections import Counter

from paracrawl_builder.index.tmx_units import LANGUAGES, UNITS
from paracrawl_builder.output.entry import Entry
from paracrawl_builder.output.funnel import COLLECTION, CONTEXTS, HOST, SIDE, TOKENS
from paracrawl_builder.output.shards import ROWS
from paracrawl_builder.tasks.tally import KEPT, Ledger, Tally

Funnel = list[tuple[str, int]]
_DETAILS = (COLLECTION, HOST, TOKENS, CONTEXTS, LANGUAGES[0])


def title_of(ledger: Ledger) -> str:
    names = {ROWS: "rows", SIDE: "units by their context", UNITS[0]: "units in the TMX"}
    title = names.get(ledger[0], ledger[0])
    return title[0].upper() + title[1:] + (f" ({', '.join(ledger[1:])})" if ledger[1:] and ledger[0] != ROWS else "")


def ordered(counts: Counter[str]) -> Funnel:
    return sorted((each for each in counts.items() if each[1]), key=lambda each: (each[0] != KEPT, -each[1], each[0]))


def funnels(entry: Entry) -> list[tuple[str, Funnel]]:
    """The rows first, then the steps that led to them."""
    first = (ROWS, UNITS[0], SIDE)
    ledgers = sorted(entry.tally.ledgers.items(), key=lambda each: ((*first, each[0][0]).index(each[0][0]), each[0]))
    return [(title_of(ledger), ordered(counts)) for ledger, counts in ledgers if ledger[0] not in _DETAILS]


def summary(name: str, tally: Tally, splits: dict[str, int]) -> str:
    """What became of the rows, and of any input that was not read whole."""
    rows = ", ".join(f"{count:,} in {split}" for split, count in splits.items())
    lines = [f"{name}: {sum(splits.values()):,} rows" + (f" ({rows})" if len(splits) > 1 else "")]
    damaged = {place.rpartition(": ")[2] for place in tally.places}
    for ledger, counts in sorted(tally.ledgers.items(), key=lambda each: each[0][0] == ROWS):
        lost = [(reason, count) for reason, count in ordered(counts) if reason != KEPT]
        if ledger[0] == ROWS or (lost and (ledger[0] in (UNITS[0], "source") or damaged & counts.keys())):
            lines.append(f"  {title_of(ledger)}: kept {counts[KEPT]:,} of {counts.total():,}")
            lines += [f"  {count:>12,}  {reason}" for reason, count in lost]
    lines += [f"  Damaged: {place}" for place in tally.places[:3]]
    return "\n".join(lines)
