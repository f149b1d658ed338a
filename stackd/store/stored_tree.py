"""A project's tree of frames, read from the database as it is needed.

So an event costs the same, and the daemon is as small, however many large projects are active.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import overload
from weakref import WeakValueDictionary

from stackd.clock import now_ms
from stackd.frames.frame import Frame
from stackd.frames.tree import Tree
from stackd.store import rows

COLUMNS = ("session", "parent", "kind", "status", "standing", "place", "moved")
"""Copies of what is in a frame's body. Queries go by them, and they outlast damage to it."""
_KEPT = 100
_OURS = "WHERE project = ?"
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

    def __iter__(self) -> Iterator[Frame]:
        return map(self._tree.__getitem__, self._ids)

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
        """A few that were used lately. It may be emptied at any time."""
        self._in_use: WeakValueDictionary[str, Frame] = WeakValueDictionary()
        """So that there is never a second object for a frame that someone holds."""
        self._unsaved: dict[str, Frame] = {}
        self._size: int | None = None
        self._last_order: int | None = None

    def save(self) -> None:
        while self._unsaved:
            save_frame(self._sql, self._project, self._unsaved.popitem()[1])

    def __len__(self) -> int:
        if self._size is None:
            self._size = self._number("count(*)")
        return self._size

    def __iter__(self) -> Iterator[Frame]:
        return iter(self._found(""))

    def __contains__(self, frame_id: object) -> bool:
        query = "SELECT 1 FROM frames WHERE project = ? AND id = ?"
        key = (self._project, frame_id)
        return frame_id in self._in_use or bool(self._sql.execute(query, key).fetchone())

    def __getitem__(self, frame_id: str) -> Frame:
        return self.frames.get(frame_id) or self._keep(
            self._in_use.get(frame_id) or self._read(frame_id)
        )

    def get(self, frame_id: str | None) -> Frame | None:
        try:
            return self[frame_id] if frame_id else None
        except KeyError:
            return None

    def add(self, frame: Frame) -> Frame:
        if self._last_order is None:
            self._last_order = self._number("coalesce(max(place), -1)")
        frame.order = self._last_order = self._last_order + 1
        self._size = len(self) + 1
        self.update(frame)
        if frame.parent and frame.parent in self:
            self.dirty.add(frame.parent)
        return frame

    def update(self, frame: Frame, **fields: object) -> None:
        for name, value in fields.items():
            setattr(frame, name, value)
        self._unsaved[frame.id] = self._keep(frame)
        self.dirty.add(frame.id)

    def clear(self) -> None:
        """Move all the frames to the archive."""
        self.dirty.update(self._ids(""))
        self._sql.execute(
            "INSERT INTO archive SELECT project, id, ?, body FROM frames WHERE project = ?",
            (now_ms(), self._project),
        )
        self._sql.execute("DELETE FROM frames WHERE project = ?", (self._project,))
        self.frames, self._in_use, self._size = {}, WeakValueDictionary(), 0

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
        return [self[i] for i in latest], self._number("count(*)", finished, parent)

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

    def _keep(self, frame: Frame) -> Frame:
        if len(self.frames) >= _KEPT:
            self.frames = {}
        self.frames[frame.id] = self._in_use[frame.id] = frame
        return frame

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
        # As one text, which is five times as fast as a row for each. No id holds a line break.
        self.save()
        query = f"SELECT group_concat(id, char(10)) FROM (SELECT id FROM frames {_OURS} {where})"
        (joined,) = self._sql.execute(query, (self._project, *values)).fetchone()
        return rows.text(joined).split("\n") if joined else []

    def _number(self, what: str, where: str = "", *values: object) -> int:
        self.save()
        query = f"SELECT {what} FROM frames {_OURS} {where}"
        return int(self._sql.execute(query, (self._project, *values)).fetchone()[0])
