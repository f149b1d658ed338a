"""What goes to the broker. No field holds words of the user's or the agent's."""

from pathlib import PurePath

from pydantic import BaseModel

from stackd.events.outbound import Decision

LEAVES = ("status", "decisions", "outcomes", "control", "events")
MAX_BYTES = 2**20


def topic(daemon: str, leaf: str) -> str:
    return f"stackd/{daemon}/{leaf}"


def project_name(path: str) -> str:
    """The folder's name alone, since a whole path would give away the user's name."""
    return (PurePath(path).name if path.startswith("/") else path)[:100]


class SessionLine(BaseModel):
    project: str
    session: str
    state: str
    outcome: str | None
    proof: str | None = None
    reason: str
    paused: bool
    continuations: int


class Status(BaseModel):
    v: int = 1
    id: str
    online: bool
    version: str = ""
    paused: bool = False
    allow_control: bool = False
    allow_events: bool = False
    sessions: list[SessionLine] = []


class Published(BaseModel):
    v: int = 1
    id: str
    """The same when a message is sent again, so that a reader can drop the repeat."""
    project: str
    session: str
    step: int
    action: str
    reason: str
    applied: bool
    outcome: str | None
    proof: str | None = None
    scores: dict[str, int]
    revision: str
    at: int

    @classmethod
    def of(cls, decision: Decision, id: str, project: str) -> "Published":
        return cls.model_validate(dict(decision) | {"id": id, "project": project_name(project)})
