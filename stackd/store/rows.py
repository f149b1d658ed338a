"""Reading one stored row. Whatever is wrong with it, the error is `Damaged`."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

from pydantic import TypeAdapter

from stackd.core.undo import Point, Undone
from stackd.events.inbound import EVENT, Event
from stackd.events.outbound import Decision, Reply
from stackd.frames.frame import Frame, Kind, Move, Status
from stackd.policy.model import Policy
from stackd.session.layout import Layout
from stackd.session.project import Meta
from stackd.session.state import Session, Task
from stackd.text import one_line

Row = Mapping[str, Any]

# By the word that follows the session in the key. Other entries of the shelf are plain text.
_SHELVED: dict[str, Callable[[str], object]] = {
    "layout": Layout.model_validate_json,
    "point": Point.model_validate_json,
    "undone": Undone.model_validate_json,
    "changed": TypeAdapter(list[str]).validate_json,
}
_NOUNS = {
    "projects": "the project's own record",
    "sessions": "the record of session {id}",
    "frames": "the record of frame {id}",
    "unmirrored": "a note that the mirror is behind",
    "archive": "the archived frame {id}",
    "shelf": "the entry {key}",
    "events": "event {seq} of session {session}",
    "decisions": "a decision of session {session}, at event {event}",
    "policies": "the recorded policy {revision}",
    "outbox": "message {seq} for the broker",
    "settings": "the setting {key}",
}


class Damaged(Exception):
    pass


def name(table: str, row: Row) -> str:
    """What to call the row in a message."""
    shown = {key: one_line(str(value)[:200], 80) for key, value in row.items()}
    return _NOUNS.get(table, f"a row of {table}").format_map(shown)


@contextmanager
def _reading() -> Iterator[None]:
    # A validator that upgrades an old row may trip over a wrong shape in any way.
    try:
        yield
    except Exception as error:
        raise Damaged(type(error).__name__) from None


def require(condition: object) -> None:
    if not condition:
        raise Damaged


def text(value: object) -> str:
    if not isinstance(value, str):
        raise Damaged
    return value


def meta(body: Any) -> Meta:
    with _reading():
        found = Meta.model_validate_json(body)
    require("tick" in found.model_fields_set)
    return found


def session(session_id: object, body: Any) -> Session:
    with _reading():
        found = Session.model_validate_json(body)
    # It is stored whole. With defaults in place of its fields it would have no checks.
    require(found.id == session_id != found.parent and {"task", "goal"} <= found.model_fields_set)
    return found


def frame(frame_id: object, body: Any) -> Frame:
    with _reading():
        found = Frame.model_validate_json(body)
    require(found.id == frame_id != found.parent and (found.history or not found.session))
    return found


def shelved(key: object, value: object) -> str:
    parts, body = text(key).split("/"), text(value)
    if body and len(parts) > 1 and parts[1] in _SHELVED:
        with _reading():
            _SHELVED[parts[1]](body)
    return body


def event(path: str, row: Row) -> Event:
    columns = {key: row[key] for key in ("session", "id", "type", "at")}
    with _reading():
        return EVENT.validate_python(json.loads(row["body"]) | columns | {"project": path})


def reply(body: Any) -> Reply:
    with _reading():
        return Reply() if body is None else Reply.model_validate_json(body)


def decision(body: Any) -> Decision:
    with _reading():
        return Decision.model_validate_json(body)


def policy(body: Any) -> Policy:
    with _reading():
        found = Policy.model_validate_json(body)
    require(found.model_fields_set)
    return found


def session_in_place_of(session_id: str, parent: object) -> Session:
    caller = parent if isinstance(parent, str) and parent != session_id else None
    # Open, so that only a new task takes its place, and not a message that goes on with it.
    task = Task(state="active")
    return Session(id=session_id, parent=caller, task=task, opened=False, lost=True, damaged=True)


def frame_in_place_of(row: Row) -> Frame:
    """What the columns tell of a frame whose body is damaged, so that the tree keeps its shape."""

    def column(key: str, kind: type) -> Any:
        return row[key] if isinstance(row.get(key), kind) else None

    status: Status = row["status"] if row.get("status") in get_args(Status) else "invalidated"
    return Frame(
        id=row["id"],
        parent=column("parent", str) if row.get("parent") != row["id"] else None,
        session=column("session", str),
        kind=row["kind"] if row.get("kind") in get_args(Kind) else "task",
        order=column("place", int) or 0,
        status=status,
        title="(stackd's record of this frame was damaged)",
        history=[Move(column("moved", int) or 0, 0, status)],
    )
