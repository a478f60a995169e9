"""The `sentences` view, as `clean` and `pivot` make it."""
