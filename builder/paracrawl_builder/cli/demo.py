import argparse
import tempfile
from pathlib import Path

from paracrawl_builder.cli.show import print_rows
from paracrawl_builder.cli.terminal import local_path, print_summaries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=local_path, metavar="DIR", help="keep the sample in DIR/raw and the result in DIR/out"
    )


def run(arguments: argparse.Namespace) -> None:
    from paracrawl_builder.build.run import build
    from paracrawl_builder.demo import write_sample
    from paracrawl_builder.loading.prebuilt import Prebuilt
    from paracrawl_builder.names import Config
    from paracrawl_builder.options import Options

    config = Config.parse("eng-deu.both_contexts")
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        write_sample(folder / "raw")
        print("Building a made-up sample: every page, sentence and address in it was written for this demo.")
        entries = build([config], Options.of(raw_dir=folder / "raw"), folder / "out")
        (shard,) = Prebuilt.in_folder(config, folder / "out").splits["train"]
        print_rows(config, shard.batches(), 0, 3, full=False)
    print("\nLines marked | are the context; the line marked > is the sentence.\n")
    print_summaries(entries, arguments.keep and folder / "out")
    if not arguments.keep:
        print("To look at the files, run: paracrawl-context demo --keep demo")
