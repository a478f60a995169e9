"""Whole runs on sentence pairs: `clean` and `pivot`."""
