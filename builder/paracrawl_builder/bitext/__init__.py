"""Sentence pairs that come without pages: reading them from many formats, and changing their text."""
