"""Step 1: a TMX becomes numbered units and the URLs that they name."""
