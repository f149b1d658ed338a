"""Counting tokens without a vocabulary."""

from collections.abc import Callable

Count = Callable[[str], int]
BYTES_PER_TOKEN = 4
"""The usual rate for English and code. Good for weighing a saving, not for keeping a budget."""


def estimate(text: str) -> int:
    """On the safe side: ids, emoji and Chinese take a token for every two bytes or so."""
    return (len(text.encode(errors="replace")) + 1) // 2
