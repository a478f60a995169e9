"""Everything behind the `paracrawl_context` loading script and the `paracrawl-context` command."""

__version__ = "0.1.0"
