"""The `paragraphs` view."""
