"""Parallel paragraphs and documents, from sentence pairs whose places on two pages are known."""
