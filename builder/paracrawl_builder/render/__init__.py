"""Step 4: contexts are cut from the stored pages and joined into rows."""
