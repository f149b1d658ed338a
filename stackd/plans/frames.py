"""A plan as frames: a root, and a frame under it for each task."""

from pathlib import Path

from stackd.events.outbound import Proof
from stackd.frames.frame import Frame
from stackd.frames.frame import Status as FrameStatus
from stackd.plans.overview import LABELS, Overview, Status, TaskView

_STATUSES: dict[Status, FrameStatus] = {
    "waiting": "planned",
    "running": "in_progress",
    "merged": "completed",
    "done": "completed",
}


def name(plan: Overview) -> str:
    """Stands where a session's id would."""
    return f"plan:{plan.branch}"


def of(plan: Overview) -> list[Frame]:
    """The root comes first."""
    done = plan.outcome == "done"
    root = Frame(
        id=name(plan),
        kind="root",
        status="in_progress" if plan.running else "completed" if done else "blocked",
        title=f"The plan {Path(plan.plan).name}",
        reason=plan.summary,
        updated_at=round(plan.at * 1000),
    )
    return [root, *(_frame(root, place, task) for place, task in enumerate(plan.tasks))]


def _frame(root: Frame, place: int, task: TaskView) -> Frame:
    status = _STATUSES.get(task.status, "blocked")
    check = " && ".join(task.checks)
    checked = task.commit and task.proof in ("proven", "unbroken")
    proof = Proof(id=task.commit or "", command=check, status="passed", exit=0)
    said = task.question or task.summary
    return Frame(
        id=f"{root.id}/{task.id}",
        parent=root.id,
        order=place,
        status=status,
        title=task.title,
        check=check,
        proofs=[proof] if checked else [],
        results=f"Landed as {task.commit[:10]}." if task.commit else "",
        reason=f"{LABELS[task.status].capitalize()}: {said}" if status == "blocked" else said,
        created_at=round(task.spans[0].start * 1000) if task.spans else 0,
        updated_at=round((task.spans[-1].end or 0) * 1000) if task.spans else 0,
        tokens=task.tokens,
        cost=task.cost or 0,
    )
