"""A project's sessions and shelf as mappings that read their rows on demand."""

import sqlite3
from collections.abc import Iterator, MutableMapping

from stackd.session.state import Session
from stackd.store import rows


class Sessions(MutableMapping[str, Session]):
    """Keeps the sessions that it has read, the most recently used last, until `trim`."""

    def __init__(self, sql: sqlite3.Connection, project: int) -> None:
        self._sql = sql
        self._project = project
        self.loaded: dict[str, Session] = {}
        self._changed: set[str] = set()

    def __getitem__(self, name: str) -> Session:
        session = self.loaded.pop(name, None)
        if session is None:
            row = self._sql.execute(
                "SELECT body, parent FROM sessions WHERE project = ? AND id = ?",
                (self._project, name),
            ).fetchone()
            if row is None:
                raise KeyError(name)
            session = self._parse(name, *row)
        self.loaded[name] = session
        return session

    def _parse(self, name: str, body: object, parent: object) -> Session:
        return rows.session(name, body)

    def __setitem__(self, name: str, session: Session) -> None:
        self.loaded[name] = session
        self._changed.add(name)

    def __delitem__(self, name: str) -> None:
        raise TypeError("only retention removes a session")

    def __iter__(self) -> Iterator[str]:
        found = self._sql.execute("SELECT id FROM sessions WHERE project = ?", (self._project,))
        stored = (name for (name,) in found if isinstance(name, str))
        return iter(dict.fromkeys([*stored, *self._changed]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def save(self, now: int, cause: tuple[str, int] | None) -> None:
        """`cause` is the session that had the event, and the event's place in the journal."""
        for name in self._changed:
            session = self.loaded[name]
            last = cause[1] if cause and cause[0] == name else 0
            self._sql.execute(
                "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (project, id) DO UPDATE"
                " SET parent = excluded.parent, last = max(last, excluded.last),"
                " seen = excluded.seen, body = excluded.body",
                (self._project, name, session.parent, last, now, session.model_dump_json()),
            )
        if cause and cause[0] not in self._changed:
            self._sql.execute(
                "UPDATE sessions SET last = ?, seen = ? WHERE project = ? AND id = ?",
                (cause[1], now, self._project, cause[0]),
            )
        self._changed.clear()

    def trim(self, most: int) -> None:
        while len(self.loaded) > most:
            del self.loaded[next(iter(self.loaded))]


class Shelf(MutableMapping[str, str]):
    """Holds only what is not yet saved; None stands for a deletion."""

    def __init__(self, sql: sqlite3.Connection, project: int) -> None:
        self._sql = sql
        self._project = project
        self._changed: dict[str, str | None] = {}

    def __getitem__(self, key: str) -> str:
        if key in self._changed:
            value = self._changed[key]
        else:
            row = self._sql.execute(
                "SELECT value FROM shelf WHERE project = ? AND key = ?", (self._project, key)
            ).fetchone()
            value = rows.text(row[0]) if row else None
        if value is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: str) -> None:
        self._changed[key] = value

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._changed[key] = None

    def __iter__(self) -> Iterator[str]:
        found = self._sql.execute("SELECT key FROM shelf WHERE project = ?", (self._project,))
        keys = {key: "" for (key,) in found} | self._changed
        return (key for key, value in keys.items() if value is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def save(self) -> None:
        for key, value in self._changed.items():
            where = (self._project, key)
            if value is None:
                self._sql.execute("DELETE FROM shelf WHERE project = ? AND key = ?", where)
            else:
                self._sql.execute("INSERT OR REPLACE INTO shelf VALUES (?, ?, ?)", (*where, value))
        self._changed.clear()
