import argparse
import shutil
import textwrap
from collections.abc import Iterable
from itertools import islice
from typing import Any

from paracrawl_builder.cli.reading import add_dataset, read_rows
from paracrawl_builder.cli.terminal import add_options, printable, whole_number
from paracrawl_builder.names import LINE_BREAK, SEPARATOR, Config
from paracrawl_builder.options import ROW_OPTIONS

SHOWN_CONTEXTS, SHOWN_LINES = 2, 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    parser.add_argument("-n", "--rows", type=whole_number, default=3, metavar="N", help="how many (default: 3)")
    parser.add_argument("--skip", type=whole_number, default=0, metavar="N", help="begin after so many rows")
    parser.add_argument("--full", action="store_true", help="print every context whole, not the last lines of two")
    add_options(parser, ROW_OPTIONS)


def run(arguments: argparse.Namespace) -> None:
    config, batches = read_rows(arguments, glance=True)
    print_rows(config, batches, arguments.skip, arguments.rows, arguments.full)


def print_rows(config: Config, batches: Iterable[Any], skip: int, count: int, full: bool) -> None:
    from paracrawl_builder.output.columns import sentence_columns

    width = min(shutil.get_terminal_size().columns, 120)
    places = islice(((batch, row) for batch in batches for row in range(batch.num_rows)), skip, skip + count)
    for number, (batch, index) in enumerate(places, skip + 1):
        (row,) = batch.slice(index, 1).to_pylist()
        print(f"\n--- {config}, row {number:,} ".ljust(width, "-"))
        for language, column in zip(config.pair.languages, sentence_columns(config), strict=True):
            lines = [("", row[f"{language}_url"])] if row.get(f"{language}_url") else []
            lines += [("|", line) for line in _context_lines(row.get(f"{language}_context"), full)]
            lines += [(">", each) for each in (row[column] if isinstance(row[column], list) else [row[column]])]
            lines += [("|", line) for line in _context_lines(row.get(f"{language}_following"), True)]
            for label, (mark, text) in zip([language, *[""] * len(lines)], lines, strict=False):
                indent: dict[str, Any] = {
                    "initial_indent": f"{label:4}{mark:2}",
                    "subsequent_indent": f"{'':4}{mark:2}",
                }
                print(textwrap.fill(printable(text or " "), max(width, 20), drop_whitespace=bool(text), **indent))


def _context_lines(value: str | list[str] | None, full: bool) -> list[str]:
    contexts = value if isinstance(value, list) else value.split(SEPARATOR) if value else []
    shown = []
    for number, context in enumerate(contexts if full else contexts[:SHOWN_CONTEXTS], 1):
        lines = [line.strip() for line in context.split(LINE_BREAK) if line.strip()]
        shown += [f"(context {number} of {len(contexts)})"] * (len(contexts) > 1)
        shown += lines if full or len(lines) <= SHOWN_LINES else ["...", *lines[-SHOWN_LINES:]]
    return shown
