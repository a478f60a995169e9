"""Any view as the text files that trainers read."""
