"""The time, in the unit in which events and the store hold it."""

import time


def now_ms() -> int:
    """Milliseconds since the epoch."""
    return time.time_ns() // 10**6
