"""The event being handled, its project and session, and the reply so far."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

from stackd.events.inbound import (
    CheckFinished,
    Event,
    PermitAnswered,
    ToolCalled,
    TurnEnded,
    WaitFinished,
    WorkStarting,
)
from stackd.events.outbound import Action, AskPermission, Decision, Notice, Reply, RunCheck, Wait
from stackd.frames.tree import Tree
from stackd.policy.model import Policy
from stackd.session.project import Project
from stackd.session.rules import Rules
from stackd.session.state import Held, Session

_MAX_HELD = 32


def digest(text: str, size: int = 6) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()


@dataclass(slots=True)
class EventContext:
    project: Project
    session: Session
    top: Session
    """The session that the user talks to: `session` itself, unless that is a subagent's."""
    rules: Rules
    event: Event
    reply: Reply
    answer: CheckFinished | PermitAnswered | WaitFinished | None = None
    """The host's answer, when `event` was held and is being taken up again."""
    policy: Policy = field(init=False)
    tree: Tree = field(init=False)
    auto: bool = field(init=False)

    def __post_init__(self) -> None:
        self.tree = self.project.tree
        self.refresh_policy()

    def refresh_policy(self) -> None:
        """Work the policy out again. Call after a change to the session's own policy values."""
        self.policy = self.rules.for_session(self.top)
        self.auto = self.policy.autonomy.level == "auto"

    @property
    def tick(self) -> int:
        return self.project.meta.tick

    @property
    def at(self) -> int:
        return (self.answer or self.event).at

    @property
    def late(self) -> bool:
        return (self.answer or self.event).late

    @property
    def permitted(self) -> bool:
        return isinstance(self.answer, PermitAnswered) and self.answer.allowed

    @property
    def paused(self) -> bool:
        return self.project.is_paused(self.top)

    @property
    def may_act(self) -> bool:
        return self.auto and not self.paused and not self.late

    def of(self, session: Session) -> "EventContext":
        """This context with another session in it, such as a caller, whose changes are saved."""
        known = {self.top.id: self.top, self.session.id: self.session}
        session = known.get(session.id, session)
        self.project.sessions[session.id] = session
        return replace(self, session=session)

    def decide(self, action: Action, reason: str, applied: bool, **details: Any) -> Decision:
        details.setdefault("frame", self.session.active)
        push, pop = self.policy.autonomy.push_threshold, self.policy.autonomy.pop_threshold
        signals = details.pop("signals", {}) | {"push_threshold": push, "pop_threshold": pop}
        decision = Decision(
            id=f"{(self.answer or self.event).id}/{len(self.reply.decisions)}",
            session=self.session.id,
            step=max(0, self.session.total.steps - 1),
            action=action,
            reason=str(reason),
            applied=applied,
            scores=self.session.scores,
            signals=signals,
            revision=self.policy.revision,
            at=self.at,
            **details,
        )
        self.reply.decisions.append(decision)
        self.session.last_decision = decision.summary
        return decision

    def warn(self, text: str) -> None:
        self.reply.notices.append(Notice(level="warning", text=text))

    def hold(
        self, event: TurnEnded | ToolCalled | WorkStarting, order: RunCheck | AskPermission | Wait
    ) -> None:
        """Give the host an order, and take the event up again when the answer comes."""
        held = self.session.held
        held[order.ref] = Held(event=event, order=order, files=self.session.files, tick=self.tick)
        for ref in list(held)[:-_MAX_HELD]:
            del held[ref]
        self.reply.order = order
