"""Which pages translate each other, and so which two matches of a unit belong together."""
