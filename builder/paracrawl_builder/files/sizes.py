"""Bytes as people read them."""

from tqdm import tqdm


def shown_size(size: float) -> str:
    return tqdm.format_sizeof(size, "B") if size >= 1000 else f"{size:.0f}B"
