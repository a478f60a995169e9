from dataclasses import dataclass

from paracrawl_builder.options.definition import Group, choice, location, option, size, text, whole


@dataclass(frozen=True)
class Running(Group):
    """Options that never change the rows."""

    title = "running"

    store: str | None = option(None, location, "keeps matched pages for later builds (OUT/.store)", metavar="DIR")
    workers: int | None = option(
        None, whole(1), "tasks at once (every core; 32 on a cluster), or fewer if the memory is too small"
    )
    memory: int | None = option(
        None, size, "for all processes together (0.5GB a worker, 2GB on a cluster; at least 4GB)", metavar="SIZE"
    )
    engine: str = option("local", choice("local", "slurm", "dask"), "who runs the tasks")
    scheduler: str | None = option(None, text, "dask: the scheduler's address", metavar="ADDRESS")
    slurm_account: str | None = option(None, text, "slurm: the account to charge", metavar="NAME")
    slurm_partition: str | None = option(None, text, "slurm: the partition", metavar="NAME")
    slurm_time: str = option("24:00:00", text, "slurm: each job's time limit, as sbatch takes it", metavar="TIME")
