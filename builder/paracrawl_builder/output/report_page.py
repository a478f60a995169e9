"""`report.html`: one page with no script and nothing to fetch. It is built as a tree, so page text stays text."""

import re
from collections import Counter
from typing import Any

from lxml import etree
from lxml.builder import E

from paracrawl_builder.names import LINE_BREAK, Config
from paracrawl_builder.output.columns import sentence_columns
from paracrawl_builder.output.entry import Entry
from paracrawl_builder.output.funnel import COLLECTION, CONTEXTS, HOST, REASONS, SIDE, TOKENS
from paracrawl_builder.output.summary import funnels, title_of
from paracrawl_builder.tasks.tally import KEPT, Tally

STYLE = """
:root { color-scheme: light dark; --line: #8884; --kept: #2a8a68; --lost: #d08a2e }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 3rem; padding-top: 1rem; border-top: 2px solid var(--line) }
h3 { font-size: 1rem; margin: 1.5rem 0 .3rem }
nav a { margin-right: 1rem; white-space: nowrap }
code, li, .samples td { overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100% }
th, td { padding: .2rem .5rem; text-align: left; border-bottom: 1px solid var(--line); vertical-align: top }
.n { text-align: right; font-variant-numeric: tabular-nums }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr)); gap: 0 2rem }
.wide { overflow-x: auto }
.chart td:first-child { width: 45% }
.chart td:last-child { width: 30%; vertical-align: middle }
.bar { height: .8rem; min-width: 1px; background: var(--lost) }
.bar.kept { background: var(--kept) }
.samples { table-layout: fixed }
.samples td { white-space: pre-line; padding: .6rem .5rem }
.context { opacity: .65 }
"""
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def report_page(entries: list[Entry]) -> str:
    head = E.head(
        E.meta(charset="utf-8"),
        E.meta({"http-equiv": "Content-Security-Policy", "content": "default-src 'none'; style-src 'unsafe-inline'"}),
        E.meta(name="viewport", content="width=device-width, initial-scale=1"),
        E.title("paracrawl-context report"),
        E.style(STYLE),
    )
    links = (E.a(entry.config, href=f"#entry-{n}") for n, entry in enumerate(entries))
    navigation = E.nav(*(part for link in links for part in (link, " ")))
    body = E.body(
        E.h1("What was kept, and why the rest was not"), navigation, *map(_entry, entries, range(len(entries)))
    )
    return etree.tostring(E.html(head, body, lang="en"), method="html", encoding="unicode", doctype="<!DOCTYPE html>")


def _text(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) else _NOT_TEXT.sub("\ufffd", str(value))


def _entry(entry: Entry, number: int) -> etree._Element:
    tally = entry.tally
    rows = ", ".join(f"{about['rows']:,} in {split}" for split, about in entry.splits.items())
    charts = [_chart(title, counts) for title, counts in funnels(entry)]
    for ledger, counts in sorted(tally.ledgers.items()):
        if ledger[0] in (TOKENS, CONTEXTS):
            charts.append(_chart(f"{title_of(ledger)}, before shaping", _histogram(counts), all_kept=True))
    charts += [E.div(E.h3(title), _table(table)) for title, table in entry.tables.items()]
    languages = [ledger[1] for ledger in tally.ledgers if ledger[0] == SIDE]
    return E.section(
        E.h2(entry.config),
        E.p(f"Rows: {rows}. Version {_text(entry.version)}: ", E.code(_text(entry.origin.command))),
        E.div({"class": "grid"}, *charts),
        *(_breakdown(tally, kind, language) for kind in (COLLECTION, HOST) for language in languages),
        *([E.h3("The first damaged records"), E.ul(*(E.li(_text(p)) for p in tally.places))] if tally.places else []),
        E.h3("The first rows, shortened"),
        _samples(entry),
        id=f"entry-{number}",
    )


def _histogram(counts: Counter[str]) -> list[tuple[str, int]]:
    tops = [1 << power for power in range(max(map(int, counts)).bit_length())]
    return [(f"{top // 2 + 1:,} to {top:,}" if top > 2 else str(top), counts[str(top)]) for top in tops]


def _chart(title: str, counts: list[tuple[str, int]], all_kept: bool = False) -> etree._Element:
    total = sum(count for _, count in counts)
    rows = [E.tr(E.th("in all"), E.th({"class": "n"}, _text(total)), E.th(), E.th())]
    for name, count in counts:
        share = count / max(total, 1)
        bar = E.div(
            {"class": "bar kept" if all_kept or name.startswith(KEPT) else "bar", "style": f"width:{share:.1%}"}
        )
        numbers = (E.td({"class": "n"}, text) for text in (_text(count), f"{share:.1%}"))
        rows.append(E.tr(E.td(_text(name)), *numbers, E.td(bar)))
    return E.div(E.h3(_text(title)), E.table({"class": "chart"}, *rows))


def _table(rows: list[list[Any]]) -> etree._Element:
    def row(values: list[Any], tag: str) -> etree._Element:
        return E.tr(*(E(tag, {"class": "n"} if n else {}, _text(value)) for n, value in enumerate(values)))

    return E.div({"class": "wide"}, E.table(row(rows[0], "th"), *(row(each, "td") for each in rows[1:])))


def _breakdown(tally: Tally, kind: str, language: str) -> etree._Element:
    groups = {ledger[2]: counts for ledger, counts in tally.ledgers.items() if ledger[:2] == (kind, language)}
    reasons = [reason for reason in REASONS if tally[SIDE, language][reason]]
    names = sorted(groups, key=lambda name: -groups[name].total())
    rows = [[name, groups[name].total(), *(groups[name][reason] for reason in reasons)] for name in names]
    return E.div(E.h3(f"Units by {kind} ({language})"), _table([[kind, "units", *reasons], *rows]))


def _samples(entry: Entry) -> etree._Element:
    config = Config.parse(entry.config)

    def cell(row: dict[str, Any], language: str, column: str) -> etree._Element:
        context, sentence = (
            _text("\n".join(value) if isinstance(value, list) else value or "")
            for value in (row.get(f"{language}_context"), row[column])
        )
        context = re.sub(f" ?{LINE_BREAK} ?", "\n", context + " " * bool(context))
        return E.td(E.span({"class": "context"}, context), E.b(sentence), dir="auto")

    sides = list(zip(config.pair.languages, sentence_columns(config), strict=True))
    rows = (E.tr(*(cell(row, *side) for side in sides)) for row in entry.samples)
    return E.table({"class": "samples"}, E.tr(*(E.th(language) for language, _ in sides)), *rows)
