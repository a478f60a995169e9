"""All that relies on private parts of `datasets`. Look here first when its next major version comes."""
