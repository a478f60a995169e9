"""Reading built rows. `loader.py` says which rows are meant, `split_rows.py` which of them, `reading.py` reads them."""
