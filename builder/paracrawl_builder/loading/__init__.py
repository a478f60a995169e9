"""What the loading script drives: finding a config's shards, prebuilt or regenerated, and reading their rows."""
