"""The store: units, pages and matches on disk, the steps that fill it, and the pairing of its pages."""
