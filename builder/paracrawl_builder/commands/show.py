import argparse
import shutil
import textwrap
from collections.abc import Iterator
from itertools import chain, islice, repeat

from paracrawl_builder.commands.reading import add_dataset, batches_of, configs_in, loader_for_text, rows_of
from paracrawl_builder.commands.terminal import add_options, options_in
from paracrawl_builder.core.options import Options, whole
from paracrawl_builder.dataset.loading.prebuilt import Prebuilt
from paracrawl_builder.dataset.loading.sample import SAMPLE
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import printable
from paracrawl_builder.names import LINE_BREAK, SEPARATOR, SIDES, Config
from paracrawl_builder.rows.registry import row_options

SHOWN_CONTEXTS, SHOWN_LINES = 2, 4
_NARROWEST, _WIDEST = 20, 120


def show(prebuilt: Prebuilt, split: str | None, options: Options, chosen: slice, full: bool = False) -> Iterator[str]:
    """The lines to print."""
    config, width = prebuilt.config, min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST)
    rows, unread = rows_of(loader_for_text(prebuilt, options), split), 0
    margin = max(map(len, config.pair.languages)) + 1
    if rows.keeps_rows:
        rows, unread = rows.between(chosen.start, chosen.stop), chosen.start
    places = ((batch, index) for batch in batches_of(rows, Tally()) for index in range(len(batch)))
    wanted = islice(places, chosen.start - unread, chosen.stop - unread)
    for number, (batch, index) in enumerate(wanted, chosen.start + 1):
        (row,) = batch.slice(index, 1).to_pylist()
        yield f"\n--- {config}, row {number:,} ".ljust(width, "-")
        for side, language in zip(SIDES, config.pair.languages, strict=True):
            lines = [("", row[f"{side}_url"])] if row.get(f"{side}_url") else []
            lines += [("|", line) for line in _context_lines(row.get(f"{side}_context"), full)]
            lines += [(">", each) for each in (row[side] if isinstance(row[side], list) else [row[side]])]
            lines += [("|", line) for line in _context_lines(row.get(f"{side}_following"), full=True)]
            for label, (mark, content) in zip(chain([language], repeat("")), lines, strict=False):
                wrapper = textwrap.TextWrapper(
                    width, f"{label:{margin}}{mark:2}", f"{'':{margin}}{mark:2}", drop_whitespace=bool(content)
                )
                yield wrapper.fill(printable(content or " "))


def _context_lines(value: str | list[str] | None, full: bool) -> Iterator[str]:
    contexts = value if isinstance(value, list) else value.split(SEPARATOR) if value else []
    for number, context in enumerate(contexts if full else contexts[:SHOWN_CONTEXTS], 1):
        if len(contexts) > 1:
            yield f"(context {number} of {len(contexts)})"
        lines = [line.strip() for line in context.split(LINE_BREAK) if line.strip()]
        yield from lines if full or len(lines) <= SHOWN_LINES else ["...", *lines[-SHOWN_LINES:]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    parser.add_argument("-n", "--rows", type=whole(0, 2**60), default=3, metavar="N", help="how many (default: 3)")
    parser.add_argument("--skip", type=whole(0, 2**60), default=0, metavar="N", help="begin after so many rows")
    parser.add_argument("--full", action="store_true", help="print every context whole, not the last lines of two")
    add_options(parser, "sampling, shaping and filters", [SAMPLE, *row_options()])


def run(arguments: argparse.Namespace) -> None:
    prebuilt = Prebuilt(Config.parse(arguments.config or configs_in(arguments.dataset)[0]), arguments.dataset)
    chosen = slice(arguments.skip, arguments.skip + arguments.rows)
    for line in show(prebuilt, arguments.split, options_in(arguments), chosen, arguments.full):
        print(line)
