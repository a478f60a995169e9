"""Runs the `console` and `pycon` blocks of one page, in their order and in the current folder.

python tests/support/examples.py PAGE
"""

import contextlib
import doctest
import io
import os
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"```(console|pycon)\n(.*?)```", re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.M)


def examples_in(text):
    """For each its language, its source, and what the page says that it prints."""
    for language, block in BLOCK.findall(text):
        if language == "console":
            yield from ((language, *example) for example in COMMAND.findall(block))
        else:
            yield from ((language, each.source, each.want) for each in doctest.DocTestParser().get_examples(block))


def printed_by(language, source, variables):
    """With paths relative to the folder. Progress bars and warnings are not part of it."""
    if language == "console":
        printed = subprocess.run(["sh", "-ec", source], stdout=subprocess.PIPE, text=True, check=True).stdout
    else:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(compile(source, "<example>", "single"), variables)
        printed = output.getvalue()
    return printed.replace(f"{os.getcwd()}/", "")


def is_as_stated(stated, printed):
    return doctest.OutputChecker().check_output(stated, printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)


if __name__ == "__main__":
    variables = {}
    for language, source, stated in examples_in(Path(sys.argv[1]).read_text()):
        if not is_as_stated(stated, printed := printed_by(language, source, variables)):
            sys.exit(f"{source}should print:\n{stated}\nbut prints:\n{printed}")
