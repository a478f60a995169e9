"""Crawled pages with their URLs: a file for each format, and the folders that they lie in."""
