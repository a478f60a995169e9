"""The registry of views, and a file or a folder for each: its columns, its options, and how its rows are made."""
