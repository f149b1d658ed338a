"""Finding the rows that no longer parse, and keeping them aside in the table `damaged`.

The daemon does this for what it decides on. Events and decisions are only a record: they stay
where they are, and a command that reads them leaves a damaged one out and says so.
"""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterator
from typing import Any

from stackd.clock import now_ms
from stackd.events.inbound import WHOLE_PROJECT
from stackd.frames.frame import FINISHED, Frame
from stackd.session.project import Meta
from stackd.store import rows
from stackd.store.lazy import Sessions
from stackd.store.rows import Damaged, Row
from stackd.store.stored_tree import COLUMNS, columns, save_frame
from stackd.text import one_line

log = logging.getLogger(__name__)

_CHECKS: dict[str, Callable[[Row], object]] = {
    "projects": lambda row: (rows.text(row["path"]), rows.meta(row["meta"])),
    "sessions": lambda row: rows.session(row["id"], row["body"]),
    "frames": lambda row: rows.frame(row["id"], row["body"]),
    "archive": lambda row: rows.frame(row["id"], row["body"]),
    "shelf": lambda row: rows.shelved(row["key"], row["value"]),
    "events": lambda row: (rows.event("/", row), rows.reply(row["reply"])),
    "decisions": lambda row: rows.decision(row["body"]),
    "policies": lambda row: rows.policy(row["body"]),
}


def select(sql: sqlite3.Connection, query: str, *values: object) -> Iterator[dict[str, Any]]:
    cursor = sql.execute(query, values)
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


def is_damaged(table: str, row: Row) -> bool:
    try:
        _CHECKS[table](row)
    except Damaged:
        return True
    return False


def unreadable(sql: sqlite3.Connection) -> Iterator[str]:
    """The name of each damaged row that is still in its place. This reads the whole database."""
    for table in _CHECKS:
        found = select(sql, f"SELECT * FROM {table}")
        yield from (rows.name(table, row) for row in found if is_damaged(table, row))


def kept(sql: sqlite3.Connection, since: int = 0) -> list[str]:
    """A sentence for each row that has been kept aside since that time."""
    found = sql.execute(
        "SELECT name, path FROM damaged LEFT JOIN projects ON projects.id = project"
        " WHERE seen >= ? ORDER BY damaged.rowid",
        (since,),
    )
    return [_sentence(name, path) for name, path in found]


def _sentence(name: object, path: object) -> str:
    where = f" in {one_line(path, 300)}" if isinstance(path, str) else ""
    what = one_line(name, 300) if isinstance(name, str) else "a row"
    return f"The store was damaged: {what}{where} could not be read, and is kept aside."


def keep_aside(sql: sqlite3.Connection, table: str, row: Row, session: object = None) -> str:
    """Copy a row into `damaged`, and give a sentence about it. The original stays."""
    project = row["id"] if table == "projects" else row.get("project")
    content = json.dumps(row, default=lambda data: data.decode(errors="surrogateescape"))
    name, now = rows.name(table, row), now_ms()
    sql.execute(
        "INSERT INTO damaged VALUES (?, ?, ?, ?, ?)", (project, session, now, name, content)
    )
    path = sql.execute("SELECT path FROM projects WHERE id = ?", (project,)).fetchone()
    return _sentence(name, path and path[0])


def reclaim(sql: sqlite3.Connection, path: str, session: str) -> bool:
    """If this session belongs to a project whose path is damaged, give that its path back."""
    found = sql.execute(
        "SELECT id, path FROM projects"
        " WHERE EXISTS (SELECT 1 FROM sessions WHERE project = projects.id AND sessions.id = ?)",
        (session,),
    ).fetchall()
    for number, stored in found:
        if not isinstance(stored, str):
            sql.execute("UPDATE projects SET path = ? WHERE id = ?", (path, number))
            log.error("%s", keep_aside(sql, "projects", {"id": number, "path": stored}))
            return True
    return False


class Repair:
    """Goes through one project's state, in a transaction. It writes only where a row is wrong."""

    def __init__(self, sql: sqlite3.Connection, project: int) -> None:
        self._sql, self._project = sql, project
        self.said: list[str] = []
        """A sentence for each row that was kept aside."""

    def run(self) -> None:
        self._adopt_strays()
        self._meta()
        self._sessions()
        self._frames()
        for row in self._damaged("shelf"):
            self._remove("shelf", row, str(row["key"]).partition("/")[0])
        for (frame_id,) in self._sql.execute(
            "SELECT id FROM unmirrored WHERE project = ?", (self._project,)
        ).fetchall():
            if not isinstance(frame_id, str):
                self._mirror_afresh(frame_id)

    def _rows(self, table: str) -> Iterator[Row]:
        query = f"SELECT rowid AS rowid, * FROM {table} WHERE project = ?"
        return select(self._sql, query, self._project)

    def _damaged(self, table: str) -> list[Row]:
        return [row for row in self._rows(table) if is_damaged(table, row)]

    def _remove(self, table: str, row: Row, session: object) -> None:
        self.said.append(keep_aside(self._sql, table, row, session))
        self._sql.execute(f"DELETE FROM {table} WHERE rowid = ?", (row["rowid"],))

    def _adopt_strays(self) -> None:
        """Take back the sessions and frames whose `project` column no longer names a project."""
        for table, owner in (("sessions", "id"), ("frames", "session")):
            self._sql.execute(
                f"UPDATE OR IGNORE {table} SET project = ?1"
                f" WHERE rowid IN (SELECT rowid FROM {table}"
                " WHERE NOT EXISTS (SELECT 1 FROM projects WHERE projects.id = project))"
                " AND EXISTS (SELECT 1 FROM events"
                f" WHERE project = ?1 AND session = {table}.{owner})",
                (self._project,),
            )

    def _meta(self) -> None:
        (row,) = select(self._sql, "SELECT * FROM projects WHERE id = ?", self._project)
        if not is_damaged("projects", row):
            return
        self.said.append(keep_aside(self._sql, "projects", row))
        # Only the order of ticks matters, and the clock is past any count of events.
        tick = now_ms()
        meta = Meta(tick=tick, paused_tick=tick if self._was_paused() else 0)
        query = "UPDATE projects SET meta = ? WHERE id = ?"
        self._sql.execute(query, (meta.model_dump_json(), self._project))

    def _was_paused(self) -> bool:
        latest = self._sql.execute(
            "SELECT body FROM events WHERE project = ? AND session = ? AND type = 'steered'"
            " ORDER BY seq DESC",
            (self._project, WHOLE_PROJECT),
        ).fetchone()
        return latest is not None and '"resume"' not in str(latest[0])

    def _sessions(self) -> None:
        sessions = Sessions(self._sql, self._project)
        for row in list(self._unsound_sessions()):
            name = _true_id(row)
            self._remove("sessions", row, name)
            if name:
                try:
                    sessions[name] = rows.session(name, row["body"])
                except Damaged:
                    sessions[name] = rows.session_in_place_of(name, row["parent"])
                last = row["last"] if isinstance(row["last"], int) else 0
                sessions.save(now_ms(), (name, last))

    def _unsound_sessions(self) -> Iterator[Row]:
        for row in self._rows("sessions"):
            try:
                rows.require(rows.session(row["id"], row["body"]).parent == row["parent"])
                rows.require(isinstance(row["last"], int) and isinstance(row["seen"], int))
            except Damaged:
                yield row

    def _frames(self) -> None:
        # Their columns are also filled in here, for rows from before there were any.
        for rowid in [row["rowid"] for row in self._rows("frames") if not _is_sound(row)]:
            (row,) = select(
                self._sql, "SELECT rowid AS rowid, * FROM frames WHERE rowid = ?", rowid
            )
            name = _true_id(row)
            if name != row["id"] or is_damaged("frames", row):
                self._remove("frames", row, row["session"])
            if not name:
                self._distrust(rows.frame_in_place_of({**row, "id": "unknown"}))
                continue
            try:
                frame = rows.frame(name, row["body"])
            except Damaged:
                frame = rows.frame_in_place_of({**row, "id": name})
                self._distrust(frame, known=row["status"] == frame.status)
                self._sql.execute(
                    "INSERT OR IGNORE INTO unmirrored VALUES (?, ?)", (self._project, name)
                )
            save_frame(self._sql, self._project, frame)

    def _distrust(self, frame: Frame, known: bool = True) -> None:
        """Keep the sessions that may lean on a lost frame from being called done."""
        sessions = Sessions(self._sql, self._project)
        names = [frame.session] if frame.session else [] if known else list(sessions)
        for top in filter(None, map(sessions.get, names)):
            while top.parent and top.parent in sessions:
                top = sessions[top.parent]
            in_task = top.task.open and (not known or frame.history[-1].tick >= top.task.tick)
            if in_task or (frame.kind == "task" and frame.status not in FINISHED):
                top.damaged = True
                self._sql.execute(
                    "UPDATE sessions SET body = ? WHERE project = ? AND id = ?",
                    (top.model_dump_json(), self._project, top.id),
                )

    def _mirror_afresh(self, frame_id: object) -> None:
        key = (self._project,)
        self.said.append(keep_aside(self._sql, "unmirrored", {"project": key[0], "id": frame_id}))
        self._sql.execute("DELETE FROM unmirrored WHERE project = ?", key)
        self._sql.execute(
            "INSERT INTO unmirrored SELECT project, id FROM frames WHERE project = ?", key
        )


def _is_sound(row: Row) -> bool:
    try:
        return columns(rows.frame(row["id"], row["body"])) == tuple(row[key] for key in COLUMNS)
    except Damaged:
        return False


def _true_id(row: Row) -> str | None:
    """The row's id, from its body if the column is damaged."""
    try:
        found = json.loads(row["body"])["id"]
    except (ValueError, TypeError, LookupError, RecursionError):
        found = None
    return next((each for each in (row["id"], found) if each and isinstance(each, str)), None)
