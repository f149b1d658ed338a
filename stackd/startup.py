"""What each of stackd's programs does before its heavy imports."""

import atexit
import gc


def collect_less() -> None:
    """Imports make little garbage. Looking for it, then and at exit, adds a third to their time."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
