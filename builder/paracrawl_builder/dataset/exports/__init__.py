"""Any view as the text files that trainers read: a file for each format."""
