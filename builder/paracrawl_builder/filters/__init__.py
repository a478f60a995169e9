"""Judging sentence pairs. A filter scores apart from deciding, so that scores can be kept."""
