"""Step 3: where each sentence stands on each of its pages."""
