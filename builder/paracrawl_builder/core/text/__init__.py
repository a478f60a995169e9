"""Characters, tokens, folding and URLs, for whole arrays of texts at once."""
