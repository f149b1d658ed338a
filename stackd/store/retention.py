"""Deleting sessions and projects: on request, by age, or to keep the database under its limit."""

import sqlite3

from stackd.events.inbound import WHOLE_PROJECT
from stackd.policy.model import Store

_DAY_MS = 86_400_000
_TABLES = ("sessions", "frames", "unmirrored", "archive", "shelf", "events", "decisions", "damaged")
# One round is small, so that no event waits long behind it.
_SESSIONS_A_ROUND = 5
_EVENTS_A_ROUND = 500
# A host may still deliver one of the latest events a second time.
_EVENTS_ALWAYS_KEPT = 200


def _field(column: str, key: str) -> str:
    """SQL for a field of a JSON column. It is NULL in a damaged row, and fails no statement."""
    return f"CASE WHEN json_valid({column}) THEN json_extract({column}, '$.{key}') END"


def forget_session(sql: sqlite3.Connection, project: int, session: str) -> None:
    key = (project, session)
    sql.execute(
        "INSERT OR IGNORE INTO unmirrored"
        " SELECT project, id FROM frames WHERE project = ? AND session = ?",
        key,
    )
    for table in ("frames", "events", "decisions", "damaged"):
        sql.execute(f"DELETE FROM {table} WHERE project = ? AND session = ?", key)
    sql.execute("DELETE FROM sessions WHERE project = ? AND id = ?", key)
    sql.execute(f"DELETE FROM archive WHERE project = ? AND {_field('body', 'session')} = ?", key)
    # "0" is the character after "/".
    sql.execute(
        "DELETE FROM shelf WHERE project = ? AND key >= ? AND key < ?",
        (project, f"{session}/", f"{session}0"),
    )


def forget_frames(sql: sqlite3.Connection, project: int) -> None:
    sql.execute(
        "INSERT OR IGNORE INTO unmirrored SELECT project, id FROM frames WHERE project = ?",
        (project,),
    )
    sql.execute("DELETE FROM frames WHERE project = ?", (project,))


def forget_project(sql: sqlite3.Connection, project: int) -> None:
    for table in _TABLES:
        sql.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
    sql.execute("DELETE FROM projects WHERE id = ?", (project,))
    sql.execute("DELETE FROM policies WHERE revision NOT IN (SELECT revision FROM events)")


def size(sql: sqlite3.Connection) -> int:
    """The bytes in use."""
    pages, free, page_size = (
        int(sql.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * page_size


def prune(sql: sqlite3.Connection, store: Store, now: int) -> tuple[bool, set[str]]:
    """One round: whether another is due, and the projects whose state has changed."""
    horizon = now - int(store.keep_days * _DAY_MS)
    if projects := _forget_idle(sql, horizon):
        return True, projects
    if size(sql) > store.max_megabytes * 2**20:
        if _drop_oldest_events(sql) or sql.execute("DELETE FROM archive").rowcount:
            return True, set()
        if projects := _forget_idle(sql, now - _DAY_MS):
            return True, projects
    _delete_old_project_rows(sql, horizon)
    return False, _forget_empty(sql)


def _forget_idle(sql: sqlite3.Connection, horizon: int) -> set[str]:
    rows = sql.execute(
        "SELECT path, project, sessions.id, sessions.rowid"
        " FROM sessions JOIN projects ON projects.id = project"
        " WHERE seen < ? ORDER BY seen LIMIT ?",
        (horizon, _SESSIONS_A_ROUND),
    ).fetchall()
    for _, project, session, rowid in rows:
        forget_session(sql, project, session)
        # A damaged id matches nothing, and its row would come up in every round.
        sql.execute("DELETE FROM sessions WHERE rowid = ?", (rowid,))
    return {path for path, *_ in rows if isinstance(path, str)}


def _drop_oldest_events(sql: sqlite3.Connection) -> bool:
    (last,) = sql.execute(
        "SELECT max(seq) FROM (SELECT seq FROM events"
        " WHERE seq <= (SELECT max(seq) FROM events) - ? ORDER BY seq LIMIT ?)",
        (_EVENTS_ALWAYS_KEPT, _EVENTS_A_ROUND),
    ).fetchone()
    sql.execute("DELETE FROM decisions WHERE event <= ?", (last,))
    return sql.execute("DELETE FROM events WHERE seq <= ?", (last,)).rowcount > 0


def _delete_old_project_rows(sql: sqlite3.Connection, horizon: int) -> None:
    """Delete the old rows that belong to a project and to none of its sessions."""
    old = "project IN (SELECT id FROM projects) AND session = ? AND seen < ?"
    key = (WHOLE_PROJECT, horizon)
    sql.execute(f"DELETE FROM decisions WHERE event IN (SELECT seq FROM events WHERE {old})", key)
    sql.execute(f"DELETE FROM events WHERE {old}", key)
    for table in ("archive", "damaged"):
        sql.execute(f"DELETE FROM {table} WHERE seen < ?", (horizon,))


def _forget_empty(sql: sqlite3.Connection) -> set[str]:
    """Delete the projects that have no rows left, but not a paused one: its pause must last."""
    unused = " AND ".join(
        f"NOT EXISTS (SELECT 1 FROM {table} WHERE project = projects.id)" for table in _TABLES
    )
    empty = f"FROM projects WHERE NOT {_field('meta', 'paused_tick')} AND {unused}"
    paths = {path for (path,) in sql.execute(f"SELECT path {empty}") if isinstance(path, str)}
    sql.execute(f"DELETE {empty}")
    return paths


def release_space(sql: sqlite3.Connection) -> None:
    """Shrink the file, and empty the write-ahead log, where deleted rows would linger."""
    # A reader keeps the log from being emptied, and events must not wait for it.
    sql.executescript(
        "PRAGMA incremental_vacuum; PRAGMA busy_timeout = 0;"
        " PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 1000"
    )
