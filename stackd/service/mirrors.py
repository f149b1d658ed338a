"""Keeping the projects' mirrors current, without ever letting one fail an event."""

import logging

from stackd.clock import now_ms
from stackd.errors import UserError
from stackd.events.inbound import Event
from stackd.redact import redact
from stackd.service.projects import Projects
from stackd.store import mirror
from stackd.store.database import Database

log = logging.getLogger(__name__)


class Mirrors:
    def __init__(self, database: Database, projects: Projects) -> None:
        self._database = database
        self._projects = projects
        self.failures: dict[str, str] = {}
        """Why a project's mirror is behind, until a write succeeds."""
        self.behind: set[str] = set()
        self.pending_notices: dict[str, list[str]] = {}
        """Notices that wait for a reply which a person sees."""

    def before(self, path: str) -> list[Event]:
        """The events for a mirror that the user has deleted, or that holds frames to import."""
        project = self._projects.get(path).project
        try:
            events, notices = mirror.before(project)
        except Exception as error:
            self._projects.drop(path)
            self._failed(path, error)
            return []
        if notices:
            self.pending_notices[path] = notices
        return events

    def restore(self, path: str) -> None:
        try:
            mirror.restore(self._projects.get(path).project)
        except Exception as error:
            self._failed(path, error)

    def flush(self, path: str) -> None:
        self.behind.discard(path)
        try:
            self._projects.use(path, lambda: self._flush(path))
        except Exception as error:
            self._failed(path, error)
        else:
            self.failures.pop(path, None)

    def _flush(self, path: str) -> None:
        stored = self._projects.get(path)
        if stored.unmirrored:
            mirror.flush(stored.project, stored.unmirrored)
            with self._database.transaction():
                stored.mark_mirrored()
                stored.save(now_ms())

    def flush_all(self) -> None:
        for path in list(self.behind):
            self.flush(path)

    def _failed(self, path: str, error: Exception) -> None:
        if path not in self.failures:
            self.failures[path] = redact(
                f"The mirror in {path}/.opencode/stack is not current ({error}). "
                "Supervision goes on, and `stackd tree` shows the frames."
            )
            expected = isinstance(error, OSError | UserError)
            log.warning("%s", self.failures[path], exc_info=not expected)
