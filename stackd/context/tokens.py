"""Counting tokens without a vocabulary."""

from collections.abc import Callable

Count = Callable[[str], int]
BYTES_PER_TOKEN = 4
"""The usual rate for English and code. Good for weighing a saving, not for keeping a budget."""


def estimate(text: str) -> int:
    """An estimate that errs high: a token for every two bytes, as ids, emoji and Chinese take."""
    return (len(text.encode(errors="replace")) + 1) // 2
