"""Finding the sentence pairs whose translation depends on their context."""
