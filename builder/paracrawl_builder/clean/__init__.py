"""Sentence pairs from many sources: read, normalised, deduplicated, filtered, or pivoted."""
