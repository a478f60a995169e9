"""`report.html`: one page with no script and nothing to fetch."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.summary import funnels, ordered, row_funnel, title_of
from paracrawl_builder.dataset.templates import filled
from paracrawl_builder.engine import Tally
from paracrawl_builder.files.disk import shown_size
from paracrawl_builder.names import LINE_BREAK, Config
from paracrawl_builder.views.contexts.funnel import COLLECTION, CONTEXT_COUNTS, HOST, SIDE, TOKEN_COUNTS
from paracrawl_builder.views.registry import sentence_names


def report_page(entries: list[Entry]) -> str:
    parts = {"histograms": _histograms, "breakdowns": _breakdowns, "languages": _languages, "samples": _samples}
    entries = sorted(entries, key=lambda entry: not entry.config.endswith("both_contexts"))  # it shows most
    return filled(
        "report.html", entries=entries, funnels=funnels, row_funnel=row_funnel, shown_size=shown_size, **parts
    )


def _histograms(tally: Tally) -> Iterator[tuple[str, list[tuple[str, int]]]]:
    for ledger, counts in sorted(tally.ledgers.items()):
        if ledger[0] in (TOKEN_COUNTS, CONTEXT_COUNTS):
            tops = [2**power for power in range(max(map(int, counts)).bit_length())]
            bars = [(f"{top // 2 + 1:,} to {top:,}" if top > 2 else str(top), counts[str(top)]) for top in tops]
            yield f"{title_of(ledger)}, before shaping", bars


def _breakdowns(tally: Tally) -> Iterator[tuple[str, list[list[Any]]]]:
    languages = [ledger[1] for ledger in tally.ledgers if ledger[0] == SIDE]
    for kind, language in product((COLLECTION, HOST), languages):
        groups = {ledger[2]: counts for ledger, counts in tally.ledgers.items() if ledger[:2] == (kind, language)}
        reasons = [reason for reason, _ in ordered(tally[SIDE, language])]
        names = sorted(groups, key=lambda name: -groups[name].total())
        rows = [[name, groups[name].total(), *(groups[name][reason] for reason in reasons)] for name in names]
        yield f"Units by {kind} ({language})", [[kind, "units", *reasons], *rows]


def _languages(entry: Entry) -> tuple[str, str]:
    return Config.parse(entry.config).pair.languages


def _samples(entry: Entry) -> Iterator[list[tuple[str, str]]]:
    """For each row, each side's context and sentence."""

    def as_lines(value: str | list[str] | None) -> str:
        return re.sub(f" ?{LINE_BREAK} ?", "\n", "\n".join(value) if isinstance(value, list) else value or "")

    sides = list(zip(_languages(entry), sentence_names(Config.parse(entry.config)), strict=True))
    for row in entry.samples:
        yield [(as_lines(row.get(f"{language}_context")) + " ", as_lines(row.get(name))) for language, name in sides]
