"""A session at a glance, for `status`, `watch`, `report` and the fleet."""

from dataclasses import asdict
from typing import Literal, cast

from pydantic import BaseModel

from stackd.core.presence import shown_ending
from stackd.events.inbound import Todo
from stackd.events.outbound import Findings, Grade, Outcome
from stackd.policy.model import Level
from stackd.session import checks
from stackd.session.phase import Phase
from stackd.session.project import Project
from stackd.session.rules import Rules
from stackd.session.state import Session, Usage

State = Literal["working", "checking", "waiting", "idle"] | Outcome


class CheckState(BaseModel):
    command: str
    status: Literal["not_run", "running", "passed", "failed", "timeout", "not_found"]
    output: str = ""
    start: Literal["passed", "failed", "timeout", "not_found"] | None = None
    """How it went before the agent's first change."""
    flaky: bool = False
    failing: list[int] = []
    """How many of its tests failed, from the start until now."""


class Gauge(BaseModel):
    used: float
    limit: float


class SessionSummary(BaseModel):
    project: str
    session: str
    parent: str | None
    host: str
    """As `--host` names it."""
    title: str
    phase: Phase
    state: State
    """The outcome if there is one, and else the phase."""
    outcome: Outcome | None
    proof: Grade | None
    question: str | None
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
    changes: str
    weakened: list[str]
    weakened_diff: str
    changed_expectations: list[str]
    best_round: int | None
    saved_tokens: int
    """Input tokens that folding has kept out of requests."""


def summarize(project: Project, session_id: str, rules: Rules) -> SessionSummary:
    session = project.sessions[session_id]
    top = project.top_of(session)
    policy, ending, spent = rules.for_session(top), shown_ending(session), session.spent
    found = ending or Findings()
    root, active = project.tree.get(session.root), project.tree.get(session.active)
    commands = [*session.task.checks, *([active.check] if active and active.check else [])]
    used = asdict(spent) | {"minutes": round(spent.milliseconds / 60_000, 1)}
    return SessionSummary(
        project=project.path,
        session=session.id,
        parent=session.parent,
        host=session.host.partition(" ")[0],
        title=root.title if root else session.title,
        phase=session.phase,
        state=state_of(session),
        outcome=ending.outcome if ending else None,
        proof=ending.proof if ending else None,
        question=ending.question if ending else None,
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
        changed_tests=session.task.changed_tests,
        changes=found.changes,
        weakened=found.weakened,
        weakened_diff=found.weakened_diff,
        changed_expectations=found.changed_expectations,
        best_round=found.best_round,
        saved_tokens=session.saved_tokens,
    )


def state_of(session: Session) -> State:
    ending = shown_ending(session)
    return ending.outcome if ending else cast(State, session.phase)


def _check(session: Session, command: str) -> CheckState:
    start, found = session.task.start.get(command), checks.on_these_files(session, command)
    orders = [held.order for held in session.held.values()]
    running = any(order.do == "check" and order.command == command for order in orders)
    return CheckState(
        command=command,
        status="running" if running else found.proof.status if found else "not_run",
        output=found.output if found else "",
        start=start.status if start else None,
        flaky=command in session.task.flaky,
        failing=session.task.failing.get(command, []),
    )
