"""Ending a check or a wait from another thread."""

import threading


class Cancel(threading.Event):
    """One for each request of the host's. It is set when nobody waits for the answer any more."""

    superseded = False
    """The cause is a newer message, of which the daemon hears instead."""
