"""Rows laid out as those of the published repository: a few large shards, as `push_to_hub` writes them."""

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import yaml

from paracrawl_builder.names import Config


def lay_out(built, folder, config="eng-deu.both_contexts", shards=4, group=1000):
    """With snappy, dictionaries and statistics, a card and no report."""
    place = Config.parse(config).folder
    source = ds.dataset(sorted(map(str, (built / place).glob("train-*.parquet"))))
    total, arrow_bytes = source.count_rows(), 0
    (folder / place).mkdir(parents=True)
    batches, held = source.to_batches(use_threads=False), source.schema.remove_metadata().empty_table()
    for number in range(shards):
        left = total * (number + 1) // shards - total * number // shards
        with pq.ParquetWriter(folder / place / f"train-{number:05}-of-{shards:05}.parquet", held.schema) as writer:
            while count := min(group, left):
                while len(held) < count:
                    held = pa.concat_tables([held, pa.table(next(batches))])
                writer.write_table(held[:count])
                arrow_bytes, held, left = arrow_bytes + held[:count].nbytes, held[count:], left - count
    info = {
        "config_name": config,
        "features": [{"name": name, "dtype": "string"} for name in held.schema.names],
        "splits": [{"name": "train", "num_bytes": arrow_bytes, "num_examples": total}],
        "download_size": sum(path.stat().st_size for path in (folder / place).iterdir()),
        "dataset_size": arrow_bytes,
    }
    files = [{"split": "train", "path": f"{place}/train-*"}]
    header = {"configs": [{"config_name": config, "data_files": files}], "dataset_info": [info]}
    (folder / "README.md").write_text(f"---\n{yaml.dump(header)}---\n")
    return folder
