"""Noticing that a host has gone in the middle of a turn.

Each host process keeps a file locked. The kernel frees that lock however the process ends, so
this also works after `kill -9` or a reboot, and from a container that shares the state folder.
"""

import asyncio
import fcntl
import os
import sqlite3
import threading
import time
from contextlib import suppress
from typing import BinaryIO

from stackd import paths
from stackd.events.inbound import HostGone
from stackd.service.supervisor import Handled, StoreError, Supervisor
from stackd.session.state import Session
from stackd.store.history import History

_SESSIONS_AT_START = 200
# A younger file may be one whose host has yet to lock it.
_YOUNG_SECONDS = 60


class Leases:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._loop = asyncio.get_running_loop()
        self._running: dict[str, set[tuple[str, str]]] = {}
        """For each lease that a thread waits on, its running sessions with their projects."""
        supervisor.after_commit.append(self._after_event)
        history = History(supervisor.database.sql)
        with suppress(sqlite3.Error):
            for row in history.sessions(limit=_SESSIONS_AT_START):
                self._follow(row.project, history.session(row.project, row.id))
        _delete_freed()

    def _after_event(self, handled: Handled) -> None:
        self._follow(handled.event.project, handled.project.sessions.get(handled.event.session))

    def _follow(self, project: str, session: Session | None) -> None:
        if session is None or not session.lease:
            return
        if not session.running:
            self._running.get(session.lease, set()).discard((project, session.id))
            return
        if session.lease not in self._running:
            try:
                file = (paths.leases_dir() / session.lease).open("rb")
            except OSError:
                return  # A deleted file says nothing of its host.
            self._running[session.lease] = set()
            threading.Thread(target=self._wait, args=(session.lease, file), daemon=True).start()
        self._running[session.lease].add((project, session.id))

    def _wait(self, lease: str, file: BinaryIO) -> None:
        # RuntimeError: the daemon's loop has closed meanwhile.
        with file, suppress(OSError, RuntimeError):
            fcntl.flock(file, fcntl.LOCK_SH)
            self._loop.call_soon_threadsafe(self._freed, lease)

    def _freed(self, lease: str) -> None:
        for project, session in sorted(self._running.pop(lease)):
            with suppress(StoreError, sqlite3.Error):
                # A session that has been forgotten must not come back.
                if History(self._supervisor.database.sql).session(project, session):
                    address = {"id": os.urandom(12).hex(), "project": project, "session": session}
                    self._supervisor.handle(HostGone.model_validate(address | {"lease": lease}))
        _delete_freed(but=lease)


def _delete_freed(but: str = "") -> None:
    """`but` is kept, as its host's last events may still be on their way."""
    for path in paths.leases_dir().glob("*"):
        with suppress(OSError), path.open("rb") as file:
            if path.name != but and time.time() - path.stat().st_mtime > _YOUNG_SECONDS:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                path.unlink()
