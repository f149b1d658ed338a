"""One project's state: read from its rows as needed, and written back as far as it has changed."""

import sqlite3

from stackd.session.project import Meta, Project
from stackd.store import rows
from stackd.store.lazy import Sessions, Shelf
from stackd.store.stored_tree import StoredTree

UNKNOWN = 0


def project_id(sql: sqlite3.Connection, path: str) -> int:
    row = sql.execute("SELECT id FROM projects WHERE path = ?", (path,)).fetchone()
    return row[0] if row else UNKNOWN


def add_project(sql: sqlite3.Connection, path: str) -> None:
    meta = Meta().model_dump_json()
    sql.execute("INSERT OR IGNORE INTO projects VALUES (NULL, ?, ?)", (path, meta))


class StoredProject:
    """Any use of it may raise `rows.Damaged`."""

    def __init__(self, sql: sqlite3.Connection, path: str) -> None:
        self._sql = sql
        row = sql.execute("SELECT id, meta FROM projects WHERE path = ?", (path,)).fetchone()
        self.id: int = row[0] if row else UNKNOWN
        self.tree = StoredTree(sql, self.id)
        self.sessions = Sessions(sql, self.id)
        self._shelf = Shelf(sql, self.id)
        meta = rows.meta(row[1]) if row else Meta()
        self.project = Project(path, self.tree, meta, self.sessions, self._shelf)
        behind = sql.execute("SELECT id FROM unmirrored WHERE project = ?", (self.id,))
        self.unmirrored = {rows.text(frame_id) for (frame_id,) in behind}
        """Frames whose latest change the mirror does not show yet."""
        self.revision = ""
        """A policy that is known to be in the database."""
        self._touched = meta.touched

    def save(self, now: int, cause: tuple[str, int] | None = None) -> None:
        meta = self.project.meta.model_dump_json()
        self._sql.execute("UPDATE projects SET meta = ? WHERE id = ?", (meta, self.id))
        self.sessions.save(now, cause)
        self._shelf.save()
        self.tree.save()
        touched = self.project.meta.touched
        if touched != self._touched and touched in self.tree:
            self.tree.dirty.add(str(touched))  # The mirror names it as the active frame.
        self._touched = touched
        if new := self.tree.dirty - self.unmirrored:
            keys = [(self.id, frame_id) for frame_id in new]
            self._sql.executemany("INSERT OR IGNORE INTO unmirrored VALUES (?, ?)", keys)
            self.unmirrored |= new
        self.tree.dirty.clear()

    def mark_mirrored(self) -> None:
        self._sql.execute("DELETE FROM unmirrored WHERE project = ?", (self.id,))
        self.unmirrored = set()
