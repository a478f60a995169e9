"""ALIA's normalisation. Bifixer is GPL software, and runs as a program of its own."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.errors import MissingExtraError, RunError
from paracrawl_builder.languages import short_code
from paracrawl_builder.names import Pair


def find_bifixer(program: str) -> str:
    if path := shutil.which(program):
        return str(Path(path).absolute())
    raise MissingExtraError(
        f"The alia recipe runs Bifixer, and {program} is not on PATH. Install it apart, with `pipx install bifixer`, "
        "or name it with --bifixer."
    )


def bifixed(program: str, pair: Pair, source: pa.Array, target: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Rows that Bifixer leaves out come back empty."""
    rows = enumerate(zip(source.to_pylist(), target.to_pylist(), strict=True))
    lines = ("\t".join([str(n), "-", *(" ".join(text.split()) for text in both)]) + "\n" for n, both in rows)
    fixed = [[""] * len(source), [""] * len(source)]
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "in.tsv"), Path(folder, "out.tsv")
        given.write_text("".join(lines), encoding="utf-8")
        # Its own deduplication crashes with xxhash 4, and resplitting would part rows from their numbers.
        flags = ["-q", "--ignore_duplicates", "--ignore_segmentation"]
        command = [program, *flags, str(given), str(made), *map(short_code, pair.languages)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        output = made.read_bytes().decode(errors="replace").split("\n") if made.exists() else []
    found = [fields for line in output if len(fields := line.split("\t")) == 4 and fields[0].isdecimal()]
    # It exits with 0 even when it has skipped every row over an error.
    if done.returncode or (not found and done.stderr.strip()):
        raise RunError(f"Bifixer failed: {done.stderr.strip()[-500:]}")
    for number, _, fixed_source, fixed_target in found:
        fixed[0][int(number)], fixed[1][int(number)] = fixed_source.strip(), fixed_target.strip()
    return pa.array(fixed[0], pa.string()), pa.array(fixed[1], pa.string())
