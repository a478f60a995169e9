"""A module or a folder for each kind of input: finding it, and reading it."""
