"""The store: units, pages and matches on disk, from which every view is rendered."""
