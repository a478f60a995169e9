"""Who runs a list of tasks: local processes, Slurm or Dask."""
