"""Messages that wait in the store until the broker has had them for a while."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable

from pydantic import ValidationError

from stackd.fleet.messages import Published

LEAVES = ("decisions", "outcomes")
# A broker that dies may forget what it has just acknowledged, so that much is sent again.
_KEPT_AFTER_SENDING_S = 60
_BATCH = 100


class Outbox:
    """Rows name the last part of their topic, so they outlive a change of the daemon's id.

    Each topic is sent in order and apart from the other, as a broker may refuse only one.
    """

    def __init__(
        self, sql: sqlite3.Connection, keep_aside: Callable[[dict[str, object]], object]
    ) -> None:
        self.sql = sql
        self._keep_aside = keep_aside
        self._sent: dict[str, deque[tuple[float, int]]] = {leaf: deque() for leaf in LEAVES}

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
                " ORDER BY seq > CASE topic WHEN 'decisions' THEN ? ELSE ? END,"
                " topic = 'outcomes', seq LIMIT ?)",
                (*map(self._last_sent, LEAVES), size - most + most // 10),
            )

    def waiting(self, leaf: str) -> list[tuple[int, str]]:
        """The next messages for this topic, each with its number. Damaged ones are moved aside."""
        while True:
            rows = self.sql.execute(
                "SELECT seq, topic, payload FROM outbox WHERE seq > ? AND topic IS NOT ?"
                " ORDER BY seq LIMIT ?",
                (self._last_sent(leaf), next(each for each in LEAVES if each != leaf), _BATCH),
            ).fetchall()
            damaged = [row for row in rows if row[1] != leaf or not _is_message(row[2])]
            if not damaged:
                return [(seq, payload) for seq, _, payload in rows]
            for seq, topic, payload in damaged:
                self._keep_aside({"seq": seq, "topic": topic, "payload": payload})
                self.sql.execute("DELETE FROM outbox WHERE seq = ?", (seq,))

    def sent(self, leaf: str, seq: int) -> None:
        self._sent[leaf].append((time.monotonic(), seq))
        self._drop(_KEPT_AFTER_SENDING_S)

    def connection_ended(self, cleanly: bool) -> None:
        try:
            self._drop(0 if cleanly else _KEPT_AFTER_SENDING_S)
        finally:
            for sent in self._sent.values():
                sent.clear()

    def _last_sent(self, leaf: str) -> int:
        return self._sent[leaf][-1][1] if self._sent[leaf] else 0

    def _drop(self, age: float) -> None:
        for leaf, sent in self._sent.items():
            safe, now = 0, time.monotonic()
            while sent and now - sent[0][0] >= age:
                safe = sent.popleft()[1]
            if safe:
                self.sql.execute("DELETE FROM outbox WHERE topic = ? AND seq <= ?", (leaf, safe))


def _is_message(payload: str) -> bool:
    try:
        Published.model_validate_json(payload)
    except ValidationError:
        return False
    return True
