"""How a plan stands. It is what `--json` prints, and what the other views of a plan read."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ValidationError

from stackd.events.outbound import Grade, Outcome
from stackd.plans import saved, schedule, store
from stackd.plans.plan import Plan, Task
from stackd.plans.state import Header, Record, Span, Stage
from stackd.plans.store import Store

Status = Literal[
    "done", "waiting", "running", "merged", "needs_you", "stuck", "limit", "stopped", "error"
]
LABELS: dict[Status, str] = {
    "merged": "merged",
    "done": "done before",
    "running": "running",
    "needs_you": "needs you",
    "stuck": "stuck",
    "limit": "at a limit",
    "error": "error",
    "stopped": "stopped",
    "waiting": "waiting",
}
_DOING: dict[Stage, str] = {
    "preparing": "Its worktree is being made.",
    "working": "Its agent is at work.",
    "queued": "Its merge is being checked.",
    "returning": "Its agent is at work.",
    "passed": "Its merge is being checked.",
}
_NOT_RUN = {
    "cancelled": "The plan has cancelled it.",
    "deferred": "The plan has put it on hold. To have it run, set its status to pending.",
}


class TaskView(BaseModel):
    id: str
    title: str
    after: list[str]
    status: Status
    checks: list[str]
    line: int
    summary: str = ""
    reason: str | None = None
    evidence: list[str] = []
    question: str | None = None
    answered: bool = False
    """An answer waits for the next run."""
    proof: Grade | None = None
    commit: str | None = None
    remarks: list[str] = []
    worktree: str | None = None
    log: str | None = None
    session: str | None = None
    tokens: int = 0
    cost: float | None = 0
    spans: list[Span] = []


class Overview(BaseModel):
    plan: str
    format: str
    project: str | None = None
    branch: str | None = None
    host: str | None = None
    checks: list[str] = []
    """Those of the whole plan."""
    flags: list[str] = []
    outcome: Outcome | None = None
    """Of the last run, once it has ended."""
    exit_status: int | None = None
    summary: str = ""
    evidence: list[str] = []
    running: bool = False
    at: float = 0
    tokens: int = 0
    cost: float | None = 0
    seconds: float = 0
    remarks: list[str] = []
    tasks: list[TaskView]

    @property
    def counts(self) -> str:
        counted = Counter(task.status for task in self.tasks)
        return ", ".join(f"{counted[s]:,} {label}" for s, label in LABELS.items() if counted[s])


def of(
    plan: Plan,
    kept: Store | None,
    header: Header | None,
    records: schedule.Records,
    active: Collection[str],
) -> Overview:
    """`active` has the keys of the tasks that a run has in hand."""
    behind = schedule.settled(plan, records)
    tasks = []
    for task in plan.tasks:
        view = _unstarted(task, behind)
        if kept and (record := records.get(task.key)):
            _add(view, task, record, kept, task.key in active)
        tasks.append(view)
    costs = [task.cost for task in tasks]
    about = (
        header.model_dump(include={"project", "branch", "host", "checks", "flags"})
        if header
        else {}
    )
    return Overview(
        plan=str(plan.file),
        format=plan.format,
        at=time.time(),
        tokens=sum(task.tokens for task in tasks),
        cost=None if None in costs else round(sum(filter(None, costs)), 6),
        remarks=plan.remarks,
        tasks=tasks,
        **about,
    )


def current(plan: Plan) -> Overview:
    """The file as it is now, with what its last run stored."""
    kept = Store.latest(plan.file)
    if kept is None:
        return of(plan, None, None, {}, ())
    records, running = kept.records(), kept.running
    plan.recognise({key: record.name for key, record in records.items()})
    found = of(plan, kept, kept.header(), records, records if running else ())
    found.running = running
    return found


def save(kept: Store, overview: Overview) -> None:
    store.write(kept.folder / saved.FILE, overview.model_dump_json())


def last_runs(project: str | None = None) -> list[Overview]:
    """Each plan as its run last saved it, the latest first."""
    found = []
    for plan in saved.overviews():
        with suppress(ValidationError):
            found.append(Overview.model_validate(plan))
    return sorted((p for p in found if project in (None, p.project)), key=lambda plan: -plan.at)


def _unstarted(task: Task, behind: set[str]) -> TaskView:
    view = TaskView(
        id=task.id,
        title=task.title,
        after=task.after,
        status="waiting",
        checks=task.checks,
        line=task.line,
    )
    if task.mark == "done":
        view.status = "done"
    elif task.mark != "open":
        view.status, view.summary = "stopped", _NOT_RUN[task.mark]
    elif pending := [name for name in task.after if name not in behind]:
        view.summary = f"It waits for {', '.join(pending[:5])}{', …' * (len(pending) > 5)}."
    return view


def _add(view: TaskView, task: Task, record: Record, kept: Store, active: bool) -> None:
    view.tokens, view.cost, view.spans = record.tokens, record.cost, record.spans
    view.session, view.remarks = record.session, record.remarks
    view.log = str(kept.task_folder(task.key) / store.LOG) if record.spans else None
    if record.stage == "merged":
        view.status = "done" if task.mark == "done" else "merged"
        view.summary, view.commit, view.proof = "", record.commit, record.proof
        if record.wording not in ("", task.wording):
            view.remarks = [*view.remarks, "It was edited after it landed, and is not run again."]
        return
    view.worktree = record.worktree if record.stage != "preparing" else None
    if task.mark != "open":
        return
    if record.halt:
        view.status, view.reason = record.halt.status, record.halt.reason
        view.summary, view.evidence = record.halt.summary, record.halt.evidence
        view.question, view.answered = record.halt.question, kept.answer(task.key) is not None
    elif active:
        view.status, view.summary = "running", _DOING[record.stage]
        if record.message and record.sent_back and record.stage in ("working", "returning"):
            view.summary = f"Back with its agent. {record.sent_back}"
    elif not view.summary:
        view.status, view.summary = "stopped", "It is begun, and the next run goes on with it."
