"""A run's time limit."""

import time

from stackd.events.reasons import Reason
from stackd.host.headless.result import Ended


class Clock:
    """Counts only between `start` and `stop`, so that the host's start-up can be left out."""

    def __init__(self, minutes: float) -> None:
        self._minutes = minutes
        self._left = minutes * 60
        self._since: float | None = None

    @property
    def left(self) -> float:
        """In seconds."""
        return self._left - (0 if self._since is None else time.monotonic() - self._since)

    def start(self) -> None:
        self._left, self._since = self.left, time.monotonic()

    def stop(self) -> None:
        self._left, self._since = self.left, None

    def reached(self, cause: str = "") -> Ended:
        unit = "minute" if self._minutes == 1 else "minutes"
        summary = f"The limit of {self._minutes:g} {unit} is reached (limits.minutes). {cause}"
        return Ended(Reason.LIMIT, summary.strip())
