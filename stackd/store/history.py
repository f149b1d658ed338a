"""Reading the database, with or without a daemon. Nothing here writes or creates a file.

A damaged row is left out, or has a placeholder as in the daemon, and is named in a warning.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stackd.events.inbound import WHOLE_PROJECT, Event
from stackd.events.outbound import Decision
from stackd.frames.frame import Frame
from stackd.frames.tree import Tree
from stackd.policy.model import Policy
from stackd.session.project import Meta, Project
from stackd.session.state import Session
from stackd.store import damage, rows, schema
from stackd.store.lazy import Sessions, Shelf
from stackd.store.reading import snapshot
from stackd.store.rows import Damaged, Row
from stackd.store.state import project_id

log = logging.getLogger(__name__)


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


@cache
def _warn_once(name: str) -> None:
    log.warning(
        "The store is damaged: %s cannot be read, so what is shown may be incomplete.", name
    )


def _left_out(table: str, row: Row) -> None:
    _warn_once(rows.name(table, row))


class _Sessions(Sessions):
    def _parse(self, name: str, body: object, parent: object) -> Session:
        try:
            return rows.session(name, body)
        except Damaged:
            _left_out("sessions", {"id": name})
            return rows.session_in_place_of(name, parent)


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
        found = self._sql.execute("SELECT path FROM projects ORDER BY path")
        return [path for (path,) in found if isinstance(path, str)]

    def project(self, path: str) -> Project:
        """The project's state, empty if it is unknown. Its sessions are read on demand."""
        number, meta = project_id(self._sql, path), Meta()
        for row in damage.select(self._sql, "SELECT * FROM projects WHERE id = ?", number):
            try:
                meta = rows.meta(row["meta"])
            except Damaged:
                _left_out("projects", row)
        sessions, shelf = _Sessions(self._sql, number), Shelf(self._sql, number)
        return Project(path, Tree(self._frames(number)), meta, sessions, shelf)

    def _frames(self, project: int) -> Iterator[Frame]:
        for row in damage.select(self._sql, "SELECT * FROM frames WHERE project = ?", project):
            try:
                yield rows.frame(row["id"], row["body"])
            except Damaged:
                _left_out("frames", row)
                if isinstance(row["id"], str):
                    yield rows.frame_in_place_of(row)

    def sessions(self, path: str | None = None, limit: int | None = None) -> list[SessionRow]:
        """The sessions of one project or of all, the one with the latest event first."""
        where, values = ("WHERE path = ?", [path]) if path is not None else ("", [])
        found = self._sql.execute(
            "SELECT path, sessions.id, parent, coalesce(CAST(seen AS INTEGER), 0) FROM sessions"
            f" JOIN projects ON projects.id = project {where} ORDER BY last DESC LIMIT ?",
            (*values, -1 if limit is None else limit),
        )
        return [
            SessionRow(project, name, parent if isinstance(parent, str) else None, seen)
            for project, name, parent, seen in found
            if isinstance(project, str) and isinstance(name, str)
        ]

    def session(self, path: str, session: str) -> Session | None:
        """One session's state, without the project's frames."""
        return _Sessions(self._sql, project_id(self._sql, path)).get(session)

    def latest_decisions(self, path: str, session: str, most: int) -> list[Decision]:
        """Oldest first."""
        query = (
            "SELECT * FROM decisions WHERE project = ? AND session = ? ORDER BY rowid DESC LIMIT ?"
        )
        found = []
        for row in damage.select(self._sql, query, project_id(self._sql, path), session, most):
            try:
                found.append(rows.decision(row["body"]))
            except Damaged:
                _left_out("decisions", row)
        return found[::-1]

    def decisions(self, path: str, session: str) -> list[Decision]:
        return self.latest_decisions(path, session, -1)

    def family(self, path: str, session: str) -> list[str]:
        """A session and its subagents, however deep."""
        found = self._sql.execute(
            "WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT sessions.id FROM sessions, family"
            " WHERE project = ? AND parent = family.id) SELECT id FROM family",
            (session, project_id(self._sql, path)),
        )
        return [name for (name,) in found if isinstance(name, str)]

    def events(self, path: str, session: str | None = None) -> Iterator[Recorded]:
        """Events in order. A session's include its subagents' and the whole project's."""
        where, values = "", []
        if session is not None:
            where = "AND session IN (SELECT value FROM json_each(?))"
            values = [json.dumps([WHOLE_PROJECT, *self.family(path, session)])]
        query = (
            "SELECT seq, session, id, type, at, revision, body FROM events WHERE seq IN"
            f" (SELECT seq FROM events WHERE project = ? {where}) ORDER BY seq"
        )
        policy = cache(self._policy)
        for row in damage.select(self._sql, query, project_id(self._sql, path), *values):
            try:
                yield Recorded(rows.event(path, row), policy(row["revision"]))
            except Damaged:
                _left_out("events", row)

    def policy(self, path: str) -> Policy:
        """The policy under which the project's latest event was decided."""
        row = self._sql.execute(
            "SELECT revision FROM events"
            " WHERE seq = (SELECT max(last) FROM sessions WHERE project = ?)",
            (project_id(self._sql, path),),
        ).fetchone()
        return self._policy(row[0]) if row else Policy()

    def damage(self) -> list[str]:
        """A sentence for each damaged row, kept aside or not. This reads the whole database."""
        current = schema.version(self._sql) == len(schema.MIGRATIONS)
        kept = damage.kept(self._sql) if current else []
        found = damage.unreadable(self._sql)
        return kept + [f"The store is damaged: {name} cannot be read." for name in found]

    def _policy(self, revision: str) -> Policy:
        query = "SELECT body FROM policies WHERE revision = ?"
        row = self._sql.execute(query, (revision,)).fetchone()
        try:
            return rows.policy(row and row[0])
        except Damaged:
            _left_out("policies", {"revision": revision})
            return Policy()
