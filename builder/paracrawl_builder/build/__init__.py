"""Putting the steps together: from options to a filled store, and from there to OUT."""
