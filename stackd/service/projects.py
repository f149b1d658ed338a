"""The projects that are in memory. The rest are on disk, so memory does not grow with history."""

from stackd.store.database import Database
from stackd.store.state import UNKNOWN, StoredProject

_PROJECTS = 32
_SESSIONS = 128
_FRAMES = 2000
# However many frames these have, reading them again at each event would cost more.
_ALWAYS_KEPT = 4


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: dict[str, StoredProject] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._loaded

    def get(self, path: str) -> StoredProject:
        stored = self._loaded.pop(path, None) or StoredProject(self._database.sql, path)
        if stored.id != UNKNOWN:
            self._loaded[path] = stored
        return stored

    def drop(self, path: str) -> None:
        self._loaded.pop(path, None)

    def clear(self) -> None:
        self._loaded.clear()

    def trim(self) -> None:
        """Only between transactions. The least recently used go first."""
        sessions, frames = _SESSIONS, 0
        for place, (path, stored) in enumerate(reversed(list(self._loaded.items()))):
            frames += len(stored.project.tree)
            if place >= _PROJECTS or (place >= _ALWAYS_KEPT and frames > _FRAMES):
                del self._loaded[path]
            else:
                stored.sessions.trim(sessions)
                sessions -= len(stored.sessions.loaded)
