"""Where each sentence stands on each of its pages."""
