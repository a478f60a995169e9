"""Step 2: one pass over the crawl keeps the pages that units name."""
