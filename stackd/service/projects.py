"""The projects that are in memory. The rest are on disk, so memory does not grow with history."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from stackd.errors import UserError
from stackd.session.project import Project
from stackd.store.damage import Repair, reclaim
from stackd.store.database import Database
from stackd.store.state import UNKNOWN, StoredProject, project_id

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_PROJECTS = 100
_SESSIONS = 128
_FRAMES = 400


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: dict[str, StoredProject] = {}
        self._checked: set[str] = set()
        self.pending_notices: defaultdict[str, list[str]] = defaultdict(list)
        """For each project, the damage of which no person has been told."""

    def __contains__(self, path: str) -> bool:
        return path in self._loaded

    def get(self, path: str) -> StoredProject:
        """The first use of a project must be outside a transaction, as it may repair rows."""
        if path not in self._checked:
            self._repair(path)
        stored = self._loaded.pop(path, None) or StoredProject(self._database.sql, path)
        if stored.id != UNKNOWN:
            self._loaded[path] = stored
        return stored

    def is_new(self, path: str, session: str) -> bool:
        if self.get(path).id != UNKNOWN:
            return False
        if reclaim(self._database.sql, path, session):
            self._repair(path)
            return False
        return True

    def use(self, path: str, action: Callable[[], _T]) -> _T:
        """Work on a project. If that fails and rows are damaged, repair them and try again."""
        try:
            return action()
        except Exception as error:
            # The core changes state in place, so memory may now be ahead of the disk.
            self.drop(path)
            if isinstance(error, sqlite3.Error | OSError | UserError) or not self._repair(path):
                raise
        try:
            return action()
        except Exception:
            self.drop(path)
            raise

    def read(self, path: str, look: Callable[[Project], _T]) -> _T:
        """Only between transactions."""
        try:
            return self.use(path, lambda: look(self.get(path).project))
        finally:
            self.trim()

    def drop(self, path: str) -> None:
        self._loaded.pop(path, None)

    def clear(self) -> None:
        self._loaded.clear()

    def trim(self) -> None:
        """Only between transactions. The least recently used go first."""
        while len(self._loaded) > _PROJECTS:
            del self._loaded[next(iter(self._loaded))]
        sessions, frames = _SESSIONS, _FRAMES
        for stored in reversed(self._loaded.values()):
            if len(stored.sessions.loaded) > sessions:
                stored.sessions.trim(sessions)
            if len(stored.tree.frames) > frames:
                stored.tree.frames = {}
            sessions -= len(stored.sessions.loaded)
            frames -= len(stored.tree.frames)

    def _repair(self, path: str) -> bool:
        """Whether any row was damaged."""
        repair = Repair(self._database.sql, number := project_id(self._database.sql, path))
        if number != UNKNOWN:
            with self._database.transaction():
                repair.run()
        self._checked.add(path)
        for sentence in repair.said:
            log.error("%s", sentence)
            self.pending_notices[path].append(sentence)
        return bool(repair.said)
