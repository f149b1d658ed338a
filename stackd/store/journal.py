"""Writing the record: each event with its reply, its decisions and its policy."""

import logging
import sqlite3

from stackd.events.inbound import Event
from stackd.events.outbound import Reply
from stackd.policy.model import Policy
from stackd.redact import holds_secret, redact
from stackd.store import damage, rows

log = logging.getLogger(__name__)

_COLUMNS = {"project", "session", "id", "at"}
_EMPTY_REPLY = vars(Reply())


def earlier_reply(sql: sqlite3.Connection, project: int, event: Event) -> Reply | None:
    """The reply that this event got when it was first delivered, if it has been."""
    row = sql.execute(
        "SELECT reply FROM events WHERE project = ? AND session = ? AND id = ?",
        (project, event.session, event.id),
    ).fetchone()
    if row is None:
        return None
    try:
        return rows.reply(row[0])
    except rows.Damaged:
        # The event has had its effect, and must not have it twice.
        log.error("The stored reply to event %s is damaged, so an empty one is sent", event.id)
        return Reply()


def record(
    sql: sqlite3.Connection, project: int, event: Event, reply: Reply, revision: str, now: int
) -> int:
    """Add an event, and return its place in the order of all events."""
    body = event.model_dump_json(exclude=_COLUMNS, exclude_defaults=True)
    seq = sql.execute(
        "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            project,
            event.session,
            event.id,
            event.type,
            event.at,
            now,
            revision,
            body,
            _reply_json(reply),
        ),
    ).lastrowid
    assert seq is not None
    for place, decision in enumerate(reply.decisions):
        sql.execute(
            "INSERT INTO decisions VALUES (?, ?, ?, ?, ?)",
            (seq, place, project, decision.session, decision.model_dump_json()),
        )
    return seq


def keep_policy(sql: sqlite3.Connection, policy: Policy) -> None:
    for row in list(
        damage.select(sql, "SELECT * FROM policies WHERE revision = ?", policy.revision)
    ):
        if not damage.is_damaged("policies", row):
            return
        log.error("%s", damage.keep_aside(sql, "policies", row))
    kept = policy.changed({"notify.command": redact(policy.notify.command)})
    sql.execute("REPLACE INTO policies VALUES (?, ?)", (policy.revision, kept.model_dump_json()))


def _reply_json(reply: Reply) -> str | None:
    said = {name for name, value in vars(reply).items() if value != _EMPTY_REPLY[name]}
    if not said:
        return None
    if reply.notices:
        # The notification command comes from the policy, so nothing has redacted it.
        notices = [
            n.model_copy(update={"command": None}) if n.command and holds_secret(n.command) else n
            for n in reply.notices
        ]
        reply = reply.model_copy(update={"notices": notices})
    return reply.model_dump_json(include=said, exclude_none=True)
