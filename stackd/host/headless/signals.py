"""Signals that end a run."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)


@contextmanager
def interruptible() -> Iterator[None]:
    """Turn the first signal into `Interrupted`.

    Later ones, and any after the block, do nothing, so that they cannot cut the clean-up short.
    """
    armed = True

    def interrupt(number: int, _frame: object) -> None:
        nonlocal armed
        if armed:
            armed = False
            raise Interrupted(number)

    for number in _SIGNALS:
        # Under `nohup`, SIGHUP stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        armed = False
