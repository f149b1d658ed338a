"""The baseline: the user's checks run once before the agent's first change."""

import re
from collections.abc import Sequence
from typing import Literal

from stackd.core import outcome, progress
from stackd.core.situation import Verdict
from stackd.events.inbound import CheckFinished, Ran, WorkStarting
from stackd.events.outbound import Proof
from stackd.events.reasons import Reason
from stackd.session import checks, request, rounds, tasks
from stackd.session.event_context import EventContext
from stackd.session.state import Held, Session
from stackd.text import one_line

_FILE_NAME = re.compile(r"[\w-]+\.\w+|(?<=\./)[\w-]+")


def when(ctx: EventContext) -> Literal["now", "before_write"] | None:
    """When the host should ask for the baseline. Chat does not wait for the standing checks."""
    top = ctx.top
    if top.phase != "working" or not (_unmeasured(ctx) or rounds.start_is_due(ctx)):
        return None
    return (
        "now" if _measures_before_first_request(top) or tasks.has_written(top) else "before_write"
    )


def on_start(ctx: EventContext, event: WorkStarting) -> None:
    session, answer = ctx.session, ctx.answer
    if session.parent or ctx.late or getattr(answer, "status", "") == "aborted":
        return
    if answer is None:
        progress.see_files(session, event.files)
        rounds.see_start(session, event.saved)
    if command := _unmeasured(ctx):
        ctx.hold(event, checks.order(ctx, command, "start"))
    elif answer:
        rounds.score_start(ctx)
        _report(ctx)


def record(session: Session, held: Held, command: str, event: CheckFinished) -> None:
    if not tasks.has_written(session):
        context = {"id": event.id, "files": held.files, "at": event.at, "tick": held.tick}
        checks.record_start(session.task, event.model_copy(update={"command": command}), **context)


def review(ran: Sequence[Ran | Proof], request: str) -> tuple[str | None, list[str]]:
    """Why the work cannot begin, if it cannot, and remarks on the checks at the start."""
    remarks = []
    for each in ran:
        shown = f"The check `{one_line(each.command, 200)}`"
        if each.status == "not_found" and not _is_to_be_written(each, request):
            return checks.describe(each), []
        if each.status == "not_found":
            remarks.append(
                f"{shown} cannot run yet. The task names its file, so it counts as failing."
            )
        elif each.status == "timeout":
            remarks.append(f"{shown} timed out at the start (checks.timeout_seconds).")
        elif each.status == "passed":
            remarks.append(f"{shown} passes already, so it cannot prove the task.")
    return None, remarks


def _is_to_be_written(missing: Ran | Proof, request: str) -> bool:
    """Whether the request names a file that the check runs, as in "Write hello.sh"."""
    words = set(re.findall(r"[\w-]+(?:\.\w+)?", request.replace(f"`{missing.command}` pass", "")))
    return missing.exit != 126 and any(n in words for n in _FILE_NAME.findall(missing.command))


def _measures_before_first_request(session: Session) -> bool:
    return bool(session.task.given or session.run)


def _unmeasured(ctx: EventContext) -> str | None:
    """The next check that has yet to run at the start, if it is not too late for that."""
    top, task = ctx.top, ctx.top.task
    if task.state != "active" or len(task.start) >= len(task.checks) or "baseline" not in top.can:
        return None
    if tasks.has_written(top) or ctx.paused or not (ctx.auto and ctx.policy.checks.baseline):
        return None
    return next((command for command in task.checks if command not in task.start), None)


def _report(ctx: EventContext) -> None:
    session, task = ctx.session, ctx.session.task
    # A check of the policy's is expected to pass, so only its failure is worth a warning.
    news = [p for c, p in task.start.items() if c in task.given or p.status != "passed"]
    problem, remarks = review(news, request.of_task(ctx))
    for remark in remarks:
        ctx.warn(remark)
    if problem and _measures_before_first_request(session):
        # It is measured again when the user has mended it.
        task.start = {c: proof for c, proof in task.start.items() if proof.status != "not_found"}
        task.checks = [c for c in task.checks if c in task.given or c in task.start]
        outcome.halt(ctx, Verdict(Reason.CHECK_CANNOT_RUN, problem))
    elif problem:
        ctx.warn(problem)
