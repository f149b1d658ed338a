"""Signals that end a run."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)


@contextmanager
def on_signal(act: Callable[[int], None]) -> Iterator[None]:
    """Call `act` for the first signal.

    Later ones, and any after the block, do nothing, so that they cannot cut the clean-up short.
    """
    armed = True

    def interrupt(number: int, _frame: object) -> None:
        nonlocal armed
        if armed:
            armed = False
            act(number)

    for number in _SIGNALS:
        # Under `nohup`, SIGHUP stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        armed = False


def interruptible() -> AbstractContextManager[None]:
    """Turn the first signal into `Interrupted`."""

    def throw(number: int) -> None:
        raise Interrupted(number)

    return on_signal(throw)
