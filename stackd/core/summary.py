"""A session at a glance, for `status`, `watch`, `report` and the fleet."""

from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel

from stackd.events.inbound import Todo
from stackd.events.outbound import Outcome
from stackd.policy.model import Level
from stackd.session import checks
from stackd.session.project import Project
from stackd.session.rules import Rules
from stackd.session.state import Session, Usage

State = Literal["working", "checking", "waiting", "idle"] | Outcome


class CheckState(BaseModel):
    command: str
    status: Literal["not_run", "running", "passed", "failed", "timeout", "not_found"]
    output: str = ""


class Gauge(BaseModel):
    used: float
    limit: float


class SessionSummary(BaseModel):
    project: str
    session: str
    parent: str | None
    title: str
    state: State
    outcome: Outcome | None
    reason: str
    """The rule behind the outcome."""
    summary: str
    level: Level
    paused: bool
    root: str | None
    active: str | None
    started_at: int
    updated_at: int
    scores: dict[str, int]
    push_threshold: int
    pop_threshold: int
    checks: list[CheckState]
    limits: dict[str, Gauge]
    total: Usage
    open_frames: int
    open_todos: list[Todo]
    dropped: list[str]
    unverified: list[str]
    changed_tests: list[str]
    saved_tokens: int
    """Input tokens that folding has kept out of requests."""


def summarize(project: Project, session_id: str, rules: Rules) -> SessionSummary:
    session = project.sessions[session_id]
    top = project.top_of(session)
    policy, ending, spent = rules.for_session(top), session.ending, session.spent
    root, active = project.tree.get(session.root), project.tree.get(session.active)
    commands = [*session.goal.checks, *([active.check] if active and active.check else [])]
    used = asdict(spent) | {"minutes": round(spent.milliseconds / 60_000, 1)}
    return SessionSummary(
        project=project.path,
        session=session.id,
        parent=session.parent,
        title=root.title if root else session.title,
        state=state_of(session),
        outcome=ending.outcome if ending else None,
        reason=ending.reason if ending else "",
        summary=ending.summary if ending else "",
        level=policy.autonomy.level,
        paused=project.is_paused(top),
        root=root.id if root else None,
        active=active.id if active else None,
        started_at=session.started_at,
        updated_at=session.updated_at,
        scores=session.scores,
        push_threshold=policy.autonomy.push_threshold,
        pop_threshold=policy.autonomy.pop_threshold,
        checks=[_check(session, command) for command in commands],
        limits={
            key: Gauge(used=used[key], limit=getattr(policy.limits, key))
            for key in ("continuations", "minutes", "tokens", "cost")
        },
        total=session.total,
        open_frames=len(project.tree.open_tasks(session.id)),
        open_todos=session.open_todos,
        dropped=session.goal.dropped,
        unverified=session.goal.unverified,
        changed_tests=session.changed_tests,
        saved_tokens=session.saved_tokens,
    )


def state_of(session: Session) -> State:
    orders = {held.order.do for held in session.held.values()}
    if session.ending:
        return session.ending.outcome
    if not session.running:
        return "idle"
    return "checking" if "check" in orders else "waiting" if "wait" in orders else "working"


def _check(session: Session, command: str) -> CheckState:
    if found := checks.result(session, command):
        return CheckState(command=command, status=found.status, output=found.output)
    running = any(
        h.order.do == "check" and h.order.command == command for h in session.held.values()
    )
    return CheckState(command=command, status="running" if running else "not_run")
