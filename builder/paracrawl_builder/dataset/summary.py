"""A run's counts as people read them, for the terminal and for the report."""

from collections import Counter

from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.engine.tally import Ledger
from paracrawl_builder.rows.registry import STAGES
from paracrawl_builder.rows.rows import CONTEXTS, KEPT_WITHOUT_CONTEXT, ROWS
from paracrawl_builder.sources.bitext.reading import INPUT
from paracrawl_builder.sources.tmx.units import LANGUAGES, UNITS
from paracrawl_builder.store.outcomes import OUTCOMES
from paracrawl_builder.store.pair.sentences import LINKED_UNITS, SENTENCE_PAIRS
from paracrawl_builder.store.scan import CRAWL_LINES, PAGES
from paracrawl_builder.views.contexts.funnel import COLLECTION, CONTEXT_COUNTS, HOST, SIDE, TOKEN_COUNTS
from paracrawl_builder.views.sentences.normalising import NORMALISED

_DETAILS = (COLLECTION, HOST, TOKEN_COUNTS, CONTEXT_COUNTS, LANGUAGES[0])
_TITLES = {SIDE: "units by their context", UNITS[0]: "units in the TMX"}
# In the terminal, these are shown in this order if they have lost anything; the rows always are.
_STORY = (UNITS[0], INPUT, LINKED_UNITS[0], SENTENCE_PAIRS[0], CONTEXTS, ROWS)


def title_of(ledger: Ledger) -> str:
    title = _TITLES.get(ledger[0], ledger[0])
    names = ledger[1:-1] if ledger[0] in (ROWS, CONTEXTS) else ledger[1:]  # without the view
    return title[0].upper() + title[1:] + (f" ({', '.join(names)})" if names else "")


def ordered(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted((each for each in counts.items() if each[1]), key=lambda each: (each[0] != KEPT, -each[1], each[0]))


def funnels(tally: Tally) -> list[tuple[str, list[tuple[str, int]]]]:
    """Of every step, in the order in which the work is done."""
    order = (UNITS[0], INPUT, CRAWL_LINES, PAGES, SIDE, LINKED_UNITS[0], SENTENCE_PAIRS[0], "others", CONTEXTS, ROWS)
    ledgers = sorted(tally.ledgers, key=lambda each: (order.index(each[0] if each[0] in order else "others"), each))
    return [(title_of(ledger), ordered(tally[ledger])) for ledger in ledgers if ledger[0] not in _DETAILS]


def row_funnel(tally: Tally) -> list[tuple[str, int]]:
    """Why rows were lost, in the order in which they are judged; then what was kept."""
    counts = sum((counts for ledger, counts in tally.ledgers.items() if ledger[0] == ROWS), Counter[str]())
    order = [
        *(reason for reason in OUTCOMES if reason != KEPT),
        *(each for stage in STAGES for each in stage.reasons()),
    ]

    def turn(outcome: str) -> float:
        if outcome.startswith(KEPT):
            return len(order)
        return order.index(outcome) if outcome in order else len(OUTCOMES) - 1.5  # a view's own come between

    return sorted(ordered(counts), key=lambda each: turn(each[0]))


def rows_lost(tally: Tally) -> dict[str, int]:
    return {reason: count for reason, count in row_funnel(tally) if not reason.startswith(KEPT)}


def rows_kept(counts: Counter[str]) -> int:
    return counts[KEPT] + counts[KEPT_WITHOUT_CONTEXT]


def summary(name: str, tally: Tally, splits: dict[str, int]) -> str:
    """What became of the rows, and of any input that was not read whole."""
    rows = ", ".join(f"{count:,} in {split}" for split, count in splits.items())
    lines = [f"{name}: {sum(splits.values()):,} rows" + (f" ({rows})" if len(splits) > 1 else "")]
    damaged = {place.rpartition(": ")[2] for place in tally.places}
    for ledger in sorted(tally.ledgers, key=lambda ledger: _STORY.index(ledger[0]) if ledger[0] in _STORY else -1):
        counts = tally[ledger]
        lost = [(reason, count) for reason, count in ordered(counts) if reason != KEPT]
        if ledger[0] == ROWS or (lost and (ledger[0] in _STORY or damaged & counts.keys())):
            lines.append(f"  {title_of(ledger)}: kept {counts[KEPT]:,} of {counts.total():,}")
            lines += [f"  {count:>12,}  {reason}" for reason, count in lost]
    if changes := ordered(tally[NORMALISED]):
        lines.append(f"  {title_of(NORMALISED)}: {tally[NORMALISED].total():,}")
        lines += [f"  {count:>12,}  {change}" for change, count in changes]
    lines += [f"  Damaged: {place}" for place in tally.places[:3]]
    return "\n".join(lines)
