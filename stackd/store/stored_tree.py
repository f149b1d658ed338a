"""A project's tree of frames, read from the database as it is needed.

So an event costs the same, and the daemon is as small, however many large projects are active.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from typing import Any, overload

from stackd.frames.frame import Frame
from stackd.frames.tree import Tree
from stackd.store import rows

COLUMNS = ("session", "parent", "kind", "status", "standing", "place", "moved")
"""Copies of what is in a frame's body. Queries go by them, and they outlast damage to it."""
_SAVE = (
    f"INSERT INTO frames (project, id, body, {', '.join(COLUMNS)}) VALUES ({', '.join('?' * 10)})"
    " ON CONFLICT (project, id) DO UPDATE SET body = excluded.body, "
    + ", ".join(f"{column} = excluded.{column}" for column in COLUMNS)
)


def columns(frame: Frame) -> tuple[object, ...]:
    standing = "open" if frame.open_task else "finished" if frame.finished else frame.status
    moved = frame.history[-1].tick if frame.history else 0
    return frame.session, frame.parent, frame.kind, frame.status, standing, frame.order, moved


def save_frame(sql: sqlite3.Connection, project: int, frame: Frame) -> None:
    body = frame.model_dump_json(exclude_defaults=True)
    sql.execute(_SAVE, (project, frame.id, body, *columns(frame)))


class _Found(Sequence[Frame]):
    """The result of a query. A frame is read only if the caller looks at it."""

    def __init__(self, tree: Tree, ids: list[str]) -> None:
        self._tree, self._ids = tree, ids

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        if isinstance(index, slice):
            return [self._tree[frame_id] for frame_id in self._ids[index]]
        return self._tree[self._ids[index]]


class StoredTree(Tree):
    """Change it only in a transaction: a query first writes the changes, so that it sees them."""

    def __init__(self, sql: sqlite3.Connection, project: int) -> None:
        self._sql, self._project = sql, project
        self.dirty = set()
        self.frames = {}
        """Those that have been read or changed since `frames` was last emptied."""
        self._unsaved: set[str] = set()
        self._size: int | None = None
        self._last_order: int | None = None

    def save(self) -> None:
        while self._unsaved:
            save_frame(self._sql, self._project, self.frames[self._unsaved.pop()])

    def __len__(self) -> int:
        if self._size is None:
            (self._size,) = self._select("count(*)").fetchone()
        return self._size or 0

    def __iter__(self) -> Iterator[Frame]:
        """Keeps none of them in memory."""
        return (self.frames.get(i) or self._read(i) for i in self._ids("ORDER BY place"))

    def __contains__(self, frame_id: object) -> bool:
        query = "SELECT 1 FROM frames WHERE project = ? AND id = ?"
        key = (self._project, frame_id)
        return frame_id in self.frames or bool(self._sql.execute(query, key).fetchone())

    def __getitem__(self, frame_id: str) -> Frame:
        if frame_id not in self.frames:
            self.frames[frame_id] = self._read(frame_id)
        return self.frames[frame_id]

    def get(self, frame_id: str | None) -> Frame | None:
        try:
            return self[frame_id] if frame_id else None
        except KeyError:
            return None

    def add(self, frame: Frame) -> Frame:
        if self._last_order is None:
            (self._last_order,) = self._select("coalesce(max(place), -1)").fetchone()
        frame.order = self._last_order = (self._last_order or 0) + 1
        self._size = len(self) + 1
        self.update(frame)
        if frame.parent and frame.parent in self:
            self.dirty.add(frame.parent)
        return frame

    def update(self, frame: Frame, **fields: object) -> None:
        for name, value in fields.items():
            setattr(frame, name, value)
        self.frames[frame.id] = frame
        self._unsaved.add(frame.id)
        self.dirty.add(frame.id)

    def clear(self) -> None:
        """Move all the frames to the archive."""
        self.dirty.update(self._ids(""))
        self._sql.execute(
            "INSERT INTO archive SELECT project, id, ?, body FROM frames WHERE project = ?",
            (time.time_ns() // 10**6, self._project),
        )
        self._sql.execute("DELETE FROM frames WHERE project = ?", (self._project,))
        self.frames, self._size = {}, 0

    def roots(self) -> list[Frame]:
        parent = "up.project = frames.project AND up.id = frames.parent"
        return list(self._found(f"AND NOT EXISTS (SELECT 1 FROM frames AS up WHERE {parent})"))

    def children(self, frame: Frame) -> Sequence[Frame]:
        return _Found(self, self.child_ids(frame))

    def child_ids(self, frame: Frame) -> list[str]:
        return self._ids("AND parent = ? ORDER BY place", frame.id)

    def open_children(self, frame: Frame) -> Iterator[Frame]:
        return iter(self._found("AND parent = ? AND standing = 'open'", frame.id))

    def latest_finished(self, parent: str, most: int) -> tuple[list[Frame], int]:
        finished = "AND parent = ? AND standing = 'finished'"
        latest = self._ids(f"{finished} ORDER BY moved DESC, place DESC LIMIT ?", parent, most)
        return [self[i] for i in latest], self._select("count(*)", finished, parent).fetchone()[0]

    def owned(self, session: str) -> Sequence[Frame]:
        return self._found("AND session = ?", session)

    def finished_since(self, session: str, tick: int) -> Sequence[Frame]:
        return self._found(
            "AND session = ? AND standing = 'finished' AND moved >= ?", session, tick
        )

    def open_tasks(self, session: str) -> Sequence[Frame]:
        return self._found("AND session = ? AND standing = 'open'", session)

    def blocked(self, session: str) -> list[Frame]:
        return list(self._found("AND session = ? AND standing = 'blocked'", session))

    def _read(self, frame_id: str) -> Frame:
        row = self._sql.execute(
            "SELECT body FROM frames WHERE project = ? AND id = ?", (self._project, frame_id)
        ).fetchone()
        if row is None:
            raise KeyError(frame_id)
        return rows.frame(frame_id, row[0])

    def _found(self, where: str, *values: object) -> _Found:
        return _Found(self, self._ids(f"{where} ORDER BY place", *values))

    def _ids(self, where: str, *values: object) -> list[str]:
        return [frame_id for (frame_id,) in self._select("id", where, *values)]

    def _select(self, what: str, where: str = "", *values: Any) -> sqlite3.Cursor:
        self.save()
        query = f"SELECT {what} FROM frames WHERE project = ? {where}"
        return self._sql.execute(query, (self._project, *values))
