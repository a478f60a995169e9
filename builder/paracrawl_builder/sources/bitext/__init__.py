"""Sentence pairs that come without pages, in many formats."""
