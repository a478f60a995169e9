import argparse

from paracrawl_builder.cli.terminal import add_options, local_path, printable
from paracrawl_builder.options import Options
from paracrawl_builder.options.titles import Titles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] INPUT OUTPUT"
    parser.add_argument("input", metavar="INPUT", help="the XML file, compressed or not, under any name")
    parser.add_argument("output", type=local_path, metavar="OUTPUT", help="OUTPUT.L1 and OUTPUT.L2 are written")
    Titles.add_arguments(parser, dash=True)
    add_options(parser, {"max_damaged"})


def run(arguments: argparse.Namespace) -> None:
    from paracrawl_builder.export.text_files import text_files, with_part
    from paracrawl_builder.files.source import Source
    from paracrawl_builder.output.summary import summary
    from paracrawl_builder.tasks.tally import KEPT, Tally
    from paracrawl_builder.titles.pairs import PAIRS, title_pairs
    from paracrawl_builder.titles.reader import language_tags

    source, options, tally = Source.at(arguments.input), Options.from_arguments(arguments), Tally()
    tags = language_tags(source)
    paths = [with_part(arguments.output, tag) for tag in tags]
    with text_files(paths) as files:
        for pairs in title_pairs(source, tags, options.titles, options.sources.max_damaged, tally):
            for file, titles in zip(files, zip(*pairs, strict=True), strict=False):
                file.write("\n".join(titles).encode() + b"\n")
    print(printable(summary(" and ".join(map(str, paths)), tally, {"train": tally[PAIRS][KEPT]})))
