"""Shaping contexts that are already cut: the same code for prebuilt and regenerated rows."""
