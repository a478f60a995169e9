"""Finding the lines of a context that are in another language."""
