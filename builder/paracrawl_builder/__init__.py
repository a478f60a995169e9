"""Everything behind the `paracrawl_context` loading script and the `paracrawl-context` command."""

__version__ = "0.2.0"
