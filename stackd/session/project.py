"""The state that the core works on: one project's frames and sessions."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field

from pydantic import BaseModel

from stackd.frames.tree import Tree
from stackd.session.state import Session


class Meta(BaseModel):
    tick: int = 0
    """How many events the project has had."""
    touched: str | None = None
    paused_tick: int = 0
    """When the whole project was paused; 0 while it is not."""
    released_tick: int = 0
    """When the whole project was last resumed."""
    mirrored: bool = False


@dataclass
class Project:
    """The core never iterates over `sessions` or `shelf`, so a store may load them lazily."""

    path: str
    tree: Tree = field(default_factory=Tree)
    meta: Meta = field(default_factory=Meta)
    sessions: MutableMapping[str, Session] = field(default_factory=dict)
    shelf: MutableMapping[str, str] = field(default_factory=dict)
    """Large, seldom-read texts, kept apart from the sessions. Keys start with `SESSION/`."""

    def top_of(self, session: Session) -> Session:
        """The session that the user talks to: this one, unless it is a subagent's."""
        while session.parent and (caller := self.sessions.get(session.parent)):
            session = caller
        return session

    def is_paused(self, session: Session) -> bool:
        if session.paused and session.paused_tick > self.meta.released_tick:
            return True
        return self.meta.paused_tick > session.resumed_tick
