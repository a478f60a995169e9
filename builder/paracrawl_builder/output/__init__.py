"""OUT, the dataset repository: Parquet shards, the card and the report."""
