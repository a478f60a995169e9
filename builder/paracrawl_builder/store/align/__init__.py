"""Aligning the sentences that stand between the known matches of two pages. It needs no model but what it learns."""
