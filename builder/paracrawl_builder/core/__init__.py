"""What everything else is made with: options, registries, keys, arrays and text. Nothing here reads a file."""
