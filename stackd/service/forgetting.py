"""Retention and `stackd forget`, with memory and the mirrors kept in step with the database."""

import time

from stackd.clock import now_ms
from stackd.service import checkpoints
from stackd.service.supervisor import StoreError, Supervisor
from stackd.store import backups, retention
from stackd.store.history import History
from stackd.store.state import project_id

# A clock that cannot be set, and that runs on while the machine sleeps.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_EPOCH = time.time() - time.clock_gettime(_STEADY)


def forget(supervisor: Supervisor, path: str, session: str | None) -> int:
    """Forget a session with its subagents, or a whole project. Returns how many sessions went."""
    database, sql = supervisor.database, supervisor.database.sql
    history, project = History(sql), project_id(sql, path)
    names = {row.id for row in history.sessions(path)}
    if session is not None:
        names &= set(history.family(path, session))
    else:
        _forget_backups(path)
    checkpoints.forget(path, None if session is None else names)
    with database.transaction():
        for name in names:
            retention.forget_session(sql, project, name)
        if session is None:
            retention.forget_frames(sql, project)
    _after_forgetting(supervisor, path)
    if session is None:
        with database.transaction():
            retention.forget_project(sql, project)
        supervisor.projects.clear()  # They remember policies that may have gone with it.
        supervisor.mirrors.failures.pop(path, None)
    retention.release_space(sql)
    return len(names)


def prune(supervisor: Supervisor) -> bool:
    """One short round of retention. Returns whether another is due."""
    database = supervisor.database
    # A clock that leaps ahead must not make everything old.
    now = min(now_ms(), int((_EPOCH + time.clock_gettime(_STEADY)) * 1000))
    with database.transaction():
        more, changed = retention.prune(database.sql, supervisor.policies.user.store, now)
    for path in changed:
        _after_forgetting(supervisor, path)
    if more:
        retention.release_space(database.sql)
    else:
        checkpoints.prune(now / 1000 - supervisor.policies.user.store.keep_days * 86_400)
    return more


def _forget_backups(path: str) -> None:
    try:
        backups.forget(path)
    except OSError as error:
        raise StoreError(f"stackd cannot delete the project's backups: {error}") from error


def _after_forgetting(supervisor: Supervisor, path: str) -> None:
    supervisor.projects.drop(path)
    supervisor.mirrors.flush(path)
    supervisor.projects.drop(path)
    for listener in supervisor.after_forgetting:
        listener(path)
