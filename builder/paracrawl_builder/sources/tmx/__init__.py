"""TMX: cut into chunks, read as elements, and gathered into units."""
