"""Messages that wait in the store until the broker has had them for a while."""

import sqlite3
import time
from collections import deque

# A broker that dies may forget what it has just acknowledged, so that much is sent again.
_KEPT_AFTER_SENDING_S = 60
_BATCH = 100


class Outbox:
    """Rows name the last part of their topic, so they outlive a change of the daemon's id."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self.sql = sql
        self._sent: deque[tuple[float, int]] = deque()

    def add(self, leaf: str, payload: str, most: int) -> None:
        added = self.sql.execute(
            "INSERT INTO outbox (topic, payload) VALUES (?, ?)", (leaf, payload)
        )
        (oldest,) = self.sql.execute("SELECT min(seq) FROM outbox").fetchone()
        if (added.lastrowid or 0) - oldest < most:
            return
        (size,) = self.sql.execute("SELECT count(*) FROM outbox").fetchone()
        if size > most:
            # A tenth at a time, so that a full outbox is not sorted at every event.
            self.sql.execute(
                "DELETE FROM outbox WHERE seq IN (SELECT seq FROM outbox"
                " ORDER BY seq > ?, topic = 'outcomes', seq LIMIT ?)",
                (self._cursor, size - most + most // 10),
            )

    def waiting(self) -> list[tuple[int, str, str]]:
        query = "SELECT seq, topic, payload FROM outbox WHERE seq > ? ORDER BY seq LIMIT ?"
        return self.sql.execute(query, (self._cursor, _BATCH)).fetchall()

    def sent(self, seq: int) -> None:
        self._sent.append((time.monotonic(), seq))
        self._drop(_KEPT_AFTER_SENDING_S)

    def connection_ended(self, cleanly: bool) -> None:
        try:
            self._drop(0 if cleanly else _KEPT_AFTER_SENDING_S)
        finally:
            self._sent.clear()

    @property
    def _cursor(self) -> int:
        return self._sent[-1][1] if self._sent else 0

    def _drop(self, age: float) -> None:
        safe, now = 0, time.monotonic()
        while self._sent and now - self._sent[0][0] >= age:
            safe = self._sent.popleft()[1]
        if safe:
            self.sql.execute("DELETE FROM outbox WHERE seq <= ?", (safe,))
