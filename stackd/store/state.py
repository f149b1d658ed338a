"""One project's state: read from its rows, and written back as far as it has changed."""

import sqlite3

from stackd.frames.frame import Frame
from stackd.frames.tree import Tree
from stackd.session.project import Meta, Project
from stackd.store.lazy import Sessions, Shelf

UNKNOWN = 0


def project_id(sql: sqlite3.Connection, path: str) -> int:
    row = sql.execute("SELECT id FROM projects WHERE path = ?", (path,)).fetchone()
    return row[0] if row else UNKNOWN


def add_project(sql: sqlite3.Connection, path: str) -> None:
    sql.execute("INSERT OR IGNORE INTO projects VALUES (NULL, ?, '{}')", (path,))


class StoredProject:
    def __init__(self, sql: sqlite3.Connection, path: str) -> None:
        self._sql = sql
        row = sql.execute("SELECT id, meta FROM projects WHERE path = ?", (path,)).fetchone()
        self.id: int = row[0] if row else UNKNOWN
        frames = sql.execute("SELECT body FROM frames WHERE project = ?", (self.id,))
        self.sessions = Sessions(sql, self.id)
        self._shelf = Shelf(sql, self.id)
        self.project = Project(
            path,
            Tree(Frame.model_validate_json(body) for (body,) in frames),
            Meta.model_validate_json(row[1]) if row else Meta(),
            self.sessions,
            self._shelf,
        )
        behind = sql.execute("SELECT id FROM unmirrored WHERE project = ?", (self.id,))
        self.unmirrored: set[str] = {frame_id for (frame_id,) in behind}
        """Frames whose latest change the mirror does not show yet."""
        self.revision = ""
        """A policy that is known to be in the database."""
        self._touched = self.project.meta.touched

    def save(self, now: int, cause: tuple[str, int] | None = None) -> None:
        meta = self.project.meta.model_dump_json()
        self._sql.execute("UPDATE projects SET meta = ? WHERE id = ?", (meta, self.id))
        self.sessions.save(now, cause)
        self._shelf.save()
        touched = self.project.meta.touched
        if touched != self._touched and touched in self.project.tree:
            self.project.tree.dirty.add(str(touched))  # The mirror names it as the active frame.
        self._touched = touched
        for frame_id in self.project.tree.dirty:
            self._save_frame(frame_id, now)
        self.project.tree.dirty.clear()

    def mark_mirrored(self) -> None:
        self._sql.execute("DELETE FROM unmirrored WHERE project = ?", (self.id,))
        self.unmirrored = set()

    def _save_frame(self, frame_id: str, now: int) -> None:
        key = (self.id, frame_id)
        if frame := self.project.tree.get(frame_id):
            self._sql.execute(
                "INSERT INTO frames VALUES (?, ?, ?)"
                " ON CONFLICT (project, id) DO UPDATE SET body = excluded.body",
                (*key, frame.model_dump_json(exclude_defaults=True)),
            )
        else:
            self._sql.execute(
                "INSERT INTO archive"
                " SELECT project, id, ?, body FROM frames WHERE project = ? AND id = ?",
                (now, *key),
            )
            self._sql.execute("DELETE FROM frames WHERE project = ? AND id = ?", key)
        if frame_id not in self.unmirrored:
            self._sql.execute("INSERT OR IGNORE INTO unmirrored VALUES (?, ?)", key)
            self.unmirrored.add(frame_id)
