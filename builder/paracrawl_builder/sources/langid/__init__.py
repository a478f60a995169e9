"""Telling what language a text is in."""
