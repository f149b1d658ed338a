"""A project's frames, indexed so that no decision has to walk all of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter

from stackd.frames.frame import Frame

MAX_DEPTH = 100
MAX_FRAMES = 100_000

Index = defaultdict[str | None, dict[str, Frame]]


def _in_order(frames: Iterable[Frame]) -> list[Frame]:
    """Sorted by when they were made, which is the same after a restart."""
    return sorted(frames, key=attrgetter("order"))


class Tree:
    """All in memory. The daemon uses `store.stored_tree`, which must have each new query too."""

    def __init__(self, frames: Iterable[Frame] = ()) -> None:
        self.dirty: set[str] = set()
        """Ids that were changed or removed since the caller last cleared this."""
        self._next_order = 0
        self._load(frames)

    def _load(self, frames: Iterable[Frame]) -> None:
        self.frames: dict[str, Frame] = {}
        self._children: Index = defaultdict(dict)
        self._finished: Index = defaultdict(dict)
        self._owned: Index = defaultdict(dict)
        self._open: Index = defaultdict(dict)
        self._blocked: Index = defaultdict(dict)
        self._unsorted: set[str | None] = set()
        """Sessions whose open frames may be out of order, since an old one has joined them."""
        for frame in _in_order(frames):
            self._insert(frame)

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.frames.values())

    def __contains__(self, frame_id: object) -> bool:
        return frame_id in self.frames

    def __getitem__(self, frame_id: str) -> Frame:
        return self.frames[frame_id]

    def get(self, frame_id: str | None) -> Frame | None:
        return self.frames.get(frame_id) if frame_id else None

    def add(self, frame: Frame) -> Frame:
        frame.order = self._next_order
        self._insert(frame)
        self.dirty.add(frame.id)
        if frame.parent in self.frames:
            # The mirror lists a frame's children in its file.
            self.dirty.add(frame.parent)
        return frame

    def update(self, frame: Frame, **fields: object) -> None:
        """The only way to change a frame, so that the indexes and `dirty` stay true."""
        owner, was_open = frame.session, frame.open_task
        for name, value in fields.items():
            setattr(frame, name, value)
        if frame.session != owner:
            for index in (self._owned, self._open, self._blocked):
                index[owner].pop(frame.id, None)
        if frame.open_task and not (was_open and frame.session == owner):
            self._unsorted.add(frame.session)
        self._index(frame)
        self.dirty.add(frame.id)

    def clear(self) -> None:
        self.dirty.update(frame.id for frame in self)
        self._load(())

    def roots(self) -> list[Frame]:
        return [frame for frame in self if frame.parent not in self.frames]

    def children(self, frame: Frame) -> Sequence[Frame]:
        return list(self._children.get(frame.id, {}).values())

    def child_ids(self, frame: Frame) -> list[str]:
        return list(self._children.get(frame.id, ()))

    def open_children(self, frame: Frame) -> Iterator[Frame]:
        children = self._children.get(frame.id, {}).values()
        return (child for child in children if child.open_task)

    def latest_finished(self, parent: str, most: int) -> tuple[list[Frame], int]:
        """The children that finished last, the latest first, and how many have finished in all."""
        finished = self._finished.get(parent, {})
        return list(islice(reversed(finished.values()), most)), len(finished)

    def ancestors(self, frame: Frame) -> list[Frame]:
        """Nearest first."""
        found = []
        while parent := self.get(frame.parent):
            found.append(frame := parent)
        return found

    def walk(self, frame: Frame) -> Iterator[tuple[int, Frame]]:
        """The frame and all below it, depth first, each with its depth."""
        stack = [(0, frame)]
        while stack:
            depth, frame = stack.pop()
            yield depth, frame
            stack.extend((depth + 1, child) for child in reversed(self.children(frame)))

    def owned(self, session: str) -> Sequence[Frame]:
        return _in_order(self._owned.get(session, {}).values())

    def finished_since(self, session: str, tick: int) -> Sequence[Frame]:
        return [f for f in self.owned(session) if f.finished and f.history[-1].tick >= tick]

    def open_tasks(self, session: str) -> Sequence[Frame]:
        if session in self._unsorted:
            self._unsorted.remove(session)
            self._open[session] = {f.id: f for f in _in_order(self._open[session].values())}
        return list(self._open.get(session, {}).values())

    def blocked(self, session: str) -> list[Frame]:
        return _in_order(self._blocked.get(session, {}).values())

    def _insert(self, frame: Frame) -> None:
        self.frames[frame.id] = frame
        self._next_order = max(self._next_order, frame.order + 1)
        self._children[frame.parent][frame.id] = frame
        self._index(frame)

    def _index(self, frame: Frame) -> None:
        self._owned[frame.session][frame.id] = frame
        for entries, belongs in (
            (self._open[frame.session], frame.open_task),
            (self._blocked[frame.session], frame.status == "blocked"),
            (self._finished[frame.parent], frame.finished),
        ):
            if belongs:
                entries[frame.id] = frame
            else:
                entries.pop(frame.id, None)
