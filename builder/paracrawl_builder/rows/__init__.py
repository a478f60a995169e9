"""The one row pipeline, and its stages: a file for each filter and for each kind of shaping."""
