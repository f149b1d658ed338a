"""Where a replayed log keeps its state, since it may hold any number of sessions."""

import sqlite3
from collections.abc import Container, Iterator, Sequence

from pydantic import TypeAdapter

from stackd.events.inbound import Event
from stackd.frames.frame import Frame
from stackd.frames.tree import Tree
from stackd.session.project import Project
from stackd.store import schema
from stackd.store.lazy import Sessions, Shelf
from stackd.store.state import add_project, project_id

_SPILL_EVERY = 500
_SESSIONS_KEPT = 16
_FRAMES = TypeAdapter(list[Frame])
_TABLES = """
CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE branches (id INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER, body BLOB);
CREATE TABLE names (project INTEGER, name TEXT, branch INTEGER, PRIMARY KEY (project, name, branch))
    WITHOUT ROWID;
"""


class _ParkingTree(Tree):
    """A tree that moves idle sessions' frames to the database, and reads them back on use."""

    def __init__(self, sql: sqlite3.Connection, project: int) -> None:
        super().__init__()
        self._sql, self._project = sql, project
        self._parked = 0

    def park(self, busy: Container[str | None]) -> None:
        kept = []
        for top in [frame for frame in self.frames.values() if frame.parent not in self.frames]:
            branch = [frame for _, frame in self.walk(top)]
            if any(frame.session in busy for frame in branch):
                kept += branch
                continue
            body = _FRAMES.dump_json(branch, exclude_defaults=True)
            row = self._sql.execute(
                "INSERT INTO branches VALUES (NULL, ?, ?)", (self._project, body)
            ).lastrowid
            # Also listed under its parent, which a later event may import.
            names = {name for f in branch for name in (f.id, f.session, top.parent) if name}
            rows = ((self._project, name, row) for name in names)
            self._sql.executemany("INSERT INTO names VALUES (?, ?, ?)", rows)
            self._parked += len(branch)
        self._load(kept)
        self.dirty.clear()

    def __len__(self) -> int:
        return len(self.frames) + self._parked

    def __iter__(self) -> Iterator[Frame]:
        self._fetch("project = ?")
        return super().__iter__()

    def __contains__(self, frame_id: object) -> bool:
        return isinstance(frame_id, str) and self.get(frame_id) is not None

    def __getitem__(self, frame_id: str) -> Frame:
        return self.get(frame_id) or self.frames[frame_id]

    def get(self, frame_id: str | None) -> Frame | None:
        if frame_id and frame_id not in self.frames:
            self._fetch_named(frame_id)
        return super().get(frame_id)

    def owned(self, session: str) -> Sequence[Frame]:
        self._fetch_named(session)
        return super().owned(session)

    def open_tasks(self, session: str) -> Sequence[Frame]:
        self._fetch_named(session)
        return super().open_tasks(session)

    def blocked(self, session: str) -> list[Frame]:
        self._fetch_named(session)
        return super().blocked(session)

    def _fetch_named(self, name: str) -> None:
        self._fetch("id IN (SELECT branch FROM names WHERE project = ? AND name = ?)", name)

    def _fetch(self, where: str, *values: str) -> None:
        if not self._parked:
            return
        key = (self._project, *values)
        bodies = self._sql.execute(f"SELECT body FROM branches WHERE {where}", key)
        if found := [frame for (body,) in bodies for frame in _FRAMES.validate_json(body)]:
            self._sql.execute(f"DELETE FROM branches WHERE {where}", key)
            self._parked -= len(found)
            self._load([*self.frames.values(), *found])


class _StoredProject:
    def __init__(self, sql: sqlite3.Connection, path: str) -> None:
        add_project(sql, path)
        number = project_id(sql, path)
        self._sessions, self._shelf = Sessions(sql, number), Shelf(sql, number)
        self._tree = _ParkingTree(sql, number)
        self.project = Project(path, self._tree, sessions=self._sessions, shelf=self._shelf)

    def spill(self, sessions_kept: int) -> None:
        """Moves all but the latest sessions, and their frames, out of memory."""
        self._sessions.save(now=0, cause=None)
        self._sessions.trim(sessions_kept)
        self._shelf.save()
        self._tree.park(busy=self._sessions.loaded)


class Scratch:
    """A temporary database. Only the latest sessions and their frames stay in memory."""

    def __init__(self) -> None:
        self._sql = sqlite3.connect("")
        schema.migrate(self._sql)
        self._sql.executescript(_TABLES)
        self._projects: dict[str, _StoredProject] = {}
        self._events = 0

    def project_for(self, event: Event) -> Project | None:
        """None for an event that has been delivered before."""
        key = "\n".join((event.project, event.session, event.id))
        if not self._sql.execute("INSERT OR IGNORE INTO seen VALUES (?)", (key,)).rowcount:
            return None
        self._events += 1
        if self._events % _SPILL_EVERY == 0:
            for path, kept in self._projects.items():
                kept.spill(_SESSIONS_KEPT if path == event.project else 0)
        if event.project not in self._projects:
            self._projects[event.project] = _StoredProject(self._sql, event.project)
        return self._projects[event.project].project

    def close(self) -> None:
        self._sql.close()
