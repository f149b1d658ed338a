"""The few fields of every session that `stackd status` needs, picked out by SQLite.

Loading the sessions' models would take ten times as long as the whole command may.
"""

import json
import sqlite3
from typing import Any, NamedTuple

from stackd.events.reasons import Reason

# For each field: its path in a stored session, and its value where the session has none.
_FIELDS: dict[str, tuple[str, Any]] = {
    "id": ("id", None),
    "title": ("title", ""),
    "host": ("host", ""),
    "folder": ("folder", ""),
    "phase": ("phase", ""),
    "running": ("running", False),  # What stackd 0.1 stored in place of a phase.
    "reason": ("ending.reason", ""),
    "summary": ("ending.summary", ""),
    "proof": ("ending.proof", ""),
    "question": ("ending.question", ""),
    "changes": ("ending.changes", ""),
    "changed": ("ending.changed_files[0]", ""),
    "refused": ("ending.refused", []),
    "asking": ("asking", {}),
    "lease": ("lease", ""),
    "run": ("run.id", ""),
    "flags": ("run.flags", []),
    "paused": ("paused", ""),
    "paused_tick": ("paused_tick", 0),
    "resumed_tick": ("resumed_tick", 0),
}
_PATHS = ", ".join(f"'$.{path}'" for path, _ in _FIELDS.values())
_SESSIONS = f"""
    SELECT path, sessions.id, seen,
        CASE WHEN json_valid(body) THEN json_extract(body, {_PATHS}) END,
        CASE WHEN json_valid(meta) THEN json_extract(meta, '$.paused_tick') END,
        CASE WHEN json_valid(meta) THEN json_extract(meta, '$.released_tick') END,
        (SELECT json_extract(frames.body, '$.title') FROM frames
            WHERE frames.project = sessions.project AND frames.id = sessions.id
            AND json_valid(frames.body))
    FROM sessions JOIN projects ON projects.id = project
    WHERE parent IS NULL ORDER BY last DESC"""


class Glance(NamedTuple):
    project: str
    session: str
    seen: int
    """When its last event arrived, in milliseconds since the epoch."""
    readable: bool = False
    title: str = ""
    host: str = ""
    """As `--host` names it, without its version."""
    folder: str = ""
    running: bool = False
    paused: bool = False
    """Until `stackd resume`."""
    reason: Reason | None = None
    summary: str = ""
    proof: str = ""
    question: str = ""
    changes: str = ""
    """Empty if no file changed."""
    refused: tuple[str, ...] = ()
    asking: str = ""
    """What its turn waits for the person to answer."""
    lease: str = ""
    headless: bool = False
    """`stackd run` drove it, so it has no window."""
    flags: tuple[str, ...] = ()
    """That run's options."""


def sessions(sql: sqlite3.Connection) -> list[Glance]:
    """The sessions that a person talks to, the one with the latest event first."""
    found = []
    for path, name, seen, fields, paused, released, title in sql.execute(_SESSIONS):
        bare = Glance(str(path), str(name), seen if isinstance(seen, int) else 0)
        try:
            found.append(_filled(bare, fields, paused or 0, released or 0, title or ""))
        except (TypeError, ValueError):
            found.append(bare)
    return found


def _filled(bare: Glance, fields: str, paused: int, released: int, title: str) -> Glance:
    got = {}
    for (name, (_, default)), value in zip(_FIELDS.items(), json.loads(fields), strict=True):
        got[name] = default if value is None else value
        if name != "id" and type(got[name]) is not type(default):
            raise TypeError(name)
    if got["id"] != bare.session:
        raise ValueError("the row holds no session")
    return Glance(
        *bare[:3],
        readable=True,
        title=str(title) or got["title"],
        host=got["host"].partition(" ")[0].partition("-")[0],
        folder=got["folder"],
        running=got["running"] or got["phase"] in ("working", "checking", "waiting"),
        paused=(got["paused"] == "user" and got["paused_tick"] > released)
        or paused > got["resumed_tick"],
        reason=Reason(got["reason"]) if got["reason"] else None,
        summary=got["summary"],
        proof=got["proof"],
        question=got["question"],
        changes=got["changes"] if got["changed"] else "",
        refused=tuple(map(str, got["refused"])),
        asking="\n\n".join(got["asking"].values()),
        lease=got["lease"] if got["lease"].isalnum() else "",
        headless=bool(got["run"]),
        flags=tuple(map(str, got["flags"])),
    )
