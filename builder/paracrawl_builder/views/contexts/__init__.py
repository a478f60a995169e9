"""The views whose rows are sentence pairs with contexts."""
