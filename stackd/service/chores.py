"""Background work: mirrors, policies, retention. Only activity sets a timer, so idling is free."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable

from stackd.client.locks import daemon_lock
from stackd.service import forgetting
from stackd.service.supervisor import Handled, Supervisor
from stackd.service.watcher import Watcher

log = logging.getLogger(__name__)

_MIRROR_SECONDS = 0.25
# An editor's save is several changes, and only the last is the file that the user meant.
_SETTLE_SECONDS = 0.1
_RESCAN_SECONDS = 5
_RETENTION_SECONDS = 60


class Chores:
    def __init__(self, supervisor: Supervisor, stop: Callable[[], object]) -> None:
        self._supervisor = supervisor
        self._stop = stop
        self._loop = asyncio.get_running_loop()
        self._timers: dict[Callable[[], None], asyncio.TimerHandle] = {}
        self._watcher = Watcher(lambda: self._loop.call_soon_threadsafe(self._files_changed))
        self._lock = daemon_lock().stat().st_ino
        supervisor.after_commit.append(self._after_event)
        supervisor.policies.on_load.append(self._files_changed)
        self._files_changed()
        self._soon(self._prune, 1)

    def close(self) -> None:
        self._watcher.close()
        for timer in self._timers.values():
            timer.cancel()
        self._supervisor.mirrors.flush_all()

    def _after_event(self, handled: Handled) -> None:
        if self._supervisor.mirrors.behind:
            self._soon(self._flush, _MIRROR_SECONDS)
        self._soon(self._prune, _RETENTION_SECONDS)
        # For a file system that reports no changes.
        self._soon(self._rescan_slowly, _RESCAN_SECONDS)

    def _files_changed(self) -> None:
        self._soon(self._rescan, _SETTLE_SECONDS)

    def _flush(self) -> None:
        self._supervisor.mirrors.flush_all()

    def _rescan_slowly(self) -> None:
        self._rescan()

    def _rescan(self) -> None:
        if not daemon_lock().exists() or daemon_lock().stat().st_ino != self._lock:
            log.warning("The state folder was deleted, so nothing could find this daemon")
            self._stop()
            return
        policies = self._supervisor.policies
        policies.rescan()
        if self._watcher.follow({*policies.files(), daemon_lock()}):
            self._files_changed()  # A file may have been saved before its watch began.

    def _prune(self) -> None:
        try:
            if forgetting.prune(self._supervisor):
                self._soon(self._prune, 0.02)
        except sqlite3.Error as error:
            self._supervisor.store_failed(error)

    def _soon(self, chore: Callable[[], None], seconds: float) -> None:
        if chore not in self._timers:
            self._timers[chore] = self._loop.call_later(seconds, self._run, chore)

    def _run(self, chore: Callable[[], None]) -> None:
        del self._timers[chore]
        chore()
        self._supervisor.projects.trim()
