import argparse
from pathlib import Path

from paracrawl_builder.commands.terminal import add_options, options_in, path_argument
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.protected import refuse_protected
from paracrawl_builder.dataset.summary import summary
from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import printable
from paracrawl_builder.files.source import Source
from paracrawl_builder.files.text_files import text_files, with_part, write_lines
from paracrawl_builder.sources.titles.pairs import PAIRS, TITLE_OPTIONS, title_pairs
from paracrawl_builder.sources.titles.reader import language_tags


def titles(file: str, output: Path, options: Options) -> tuple[list[Path], Tally]:
    source, tally = Source.at(file), Tally()
    tags = language_tags(source)
    paths = [with_part(output, tag) for tag in tags]
    refuse_protected(paths, [source.location, *options.files(TITLE_OPTIONS)])
    with text_files(paths) as files:
        for pairs in title_pairs(source, tags, options, tally):
            for side, names in zip(files, pairs, strict=True):
                write_lines(side, names)
    return paths, tally


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] INPUT OUTPUT"
    parser.add_argument("input", metavar="INPUT", help="the XML file, compressed or not, under any name")
    parser.add_argument("output", type=path_argument, metavar="OUTPUT", help="OUTPUT.L1 and OUTPUT.L2 are written")
    add_options(parser, "titles", [*TITLE_OPTIONS, MAX_DAMAGED], dash=True)


def run(arguments: argparse.Namespace) -> None:
    paths, tally = titles(arguments.input, arguments.output, options_in(arguments))
    print(printable(summary(" and ".join(map(str, paths)), tally, {"train": tally[PAIRS][KEPT]})))
