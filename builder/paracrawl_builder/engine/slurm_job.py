"""What one job of an array runs. It handles no signal: at its time limit it ends, and what it has saved stays."""

import os
import pickle
import sys
from pathlib import Path

from paracrawl_builder.errors import ParaCrawlError
from paracrawl_builder.files.commit import committed

_FAILURE = ".failure"


def run_job() -> None:
    """The program's argument is the array's folder, which has a file of tasks for each job."""
    file = Path(sys.argv[1], os.environ["SLURM_ARRAY_TASK_ID"])
    try:
        for task in pickle.loads(file.read_bytes()):
            task.run()
    except (ParaCrawlError, OSError) as error:  # the user's to act on; another attempt would not help
        with committed(file.with_suffix(_FAILURE)) as partial:
            partial.write_bytes(pickle.dumps(error))
        raise


def raise_failure(file: Path) -> None:
    if file.with_suffix(_FAILURE).exists():
        raise pickle.loads(file.with_suffix(_FAILURE).read_bytes())
