"""Reading the database, with or without a daemon. Nothing here writes or creates a file."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from stackd.events.inbound import EVENT, WHOLE_PROJECT, Event
from stackd.events.outbound import Decision
from stackd.policy.model import Policy
from stackd.session.project import Project
from stackd.session.state import Session
from stackd.store.lazy import Sessions
from stackd.store.reading import snapshot
from stackd.store.state import StoredProject, project_id


class SessionRow(NamedTuple):
    project: str
    id: str
    parent: str | None
    """The caller's session, for a subagent."""
    seen: int
    """When its last event arrived, in milliseconds since the epoch."""


class Recorded(NamedTuple):
    event: Event
    policy: Policy
    """The policy files as they stood. The session's environment is in `session.opened`."""


class History:
    def __init__(self, sql: sqlite3.Connection) -> None:
        self._sql = sql

    @classmethod
    @contextmanager
    def open(cls, path: Path | None = None) -> Iterator["History"]:
        """One consistent snapshot. To see what has happened since, open it again."""
        with snapshot(path) as sql:
            yield cls(sql)

    def projects(self) -> list[str]:
        return [path for (path,) in self._sql.execute("SELECT path FROM projects ORDER BY path")]

    def project(self, path: str) -> Project:
        """The project's state, empty if it is unknown. Its sessions are read on demand."""
        return StoredProject(self._sql, path).project

    def sessions(self, path: str | None = None, limit: int | None = None) -> list[SessionRow]:
        """The sessions of one project or of all, the one with the latest event first."""
        where, values = ("WHERE path = ?", [path]) if path is not None else ("", [])
        rows = self._sql.execute(
            "SELECT path, sessions.id, parent, seen FROM sessions"
            f" JOIN projects ON projects.id = project {where} ORDER BY last DESC LIMIT ?",
            (*values, -1 if limit is None else limit),
        )
        return [SessionRow(*row) for row in rows]

    def session(self, path: str, session: str) -> Session | None:
        """One session's state, without the project's frames."""
        return Sessions(self._sql, project_id(self._sql, path)).get(session)

    def latest_decisions(self, path: str, session: str, most: int) -> list[Decision]:
        """Oldest first."""
        rows = self._sql.execute(
            "SELECT body FROM decisions WHERE project = ? AND session = ?"
            " ORDER BY rowid DESC LIMIT ?",
            (project_id(self._sql, path), session, most),
        )
        return [Decision.model_validate_json(body) for (body,) in rows][::-1]

    def decisions(self, path: str, session: str) -> list[Decision]:
        rows = self._sql.execute(
            "SELECT body FROM decisions WHERE project = ? AND session = ? ORDER BY rowid",
            (project_id(self._sql, path), session),
        )
        return [Decision.model_validate_json(body) for (body,) in rows]

    def family(self, path: str, session: str) -> list[str]:
        """A session and its subagents, however deep."""
        rows = self._sql.execute(
            "WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT sessions.id FROM sessions, family"
            " WHERE project = ? AND parent = family.id) SELECT id FROM family",
            (session, project_id(self._sql, path)),
        )
        return [name for (name,) in rows]

    def events(self, path: str, session: str | None = None) -> Iterator[Recorded]:
        """Events in order. A session's include its subagents' and the whole project's."""
        where, values = "", []
        if session is not None:
            where = "AND session IN (SELECT value FROM json_each(?))"
            values = [json.dumps([WHOLE_PROJECT, *self.family(path, session)])]
        rows = self._sql.execute(
            "SELECT session, id, type, at, revision, body FROM events WHERE seq IN"
            f" (SELECT seq FROM events WHERE project = ? {where}) ORDER BY seq",
            (project_id(self._sql, path), *values),
        )
        policies: dict[str, Policy] = {}
        for name, event_id, kind, at, revision, body in rows:
            if revision not in policies:
                policies[revision] = self._policy(revision)
            columns = {"project": path, "session": name, "id": event_id, "type": kind, "at": at}
            yield Recorded(EVENT.validate_python(json.loads(body) | columns), policies[revision])

    def policy(self, path: str) -> Policy:
        """The policy under which the project's latest event was decided."""
        row = self._sql.execute(
            "SELECT revision FROM events"
            " WHERE seq = (SELECT max(last) FROM sessions WHERE project = ?)",
            (project_id(self._sql, path),),
        ).fetchone()
        return self._policy(row[0]) if row else Policy()

    def _policy(self, revision: str) -> Policy:
        row = self._sql.execute("SELECT body FROM policies WHERE revision = ?", (revision,))
        return Policy.model_validate_json(row.fetchone()[0])
