"""A task's checkpoints: when the host saves one, and which round was the best."""

import math

from stackd.events.inbound import Saved, Tests
from stackd.events.outbound import Checkpointing, Proof, Round
from stackd.session import checks, tasks, weakening
from stackd.session.event_context import EventContext
from stackd.session.state import Session, Task
from stackd.text import clip, one_line, plural

_DIFF_KEPT = 8000


def start_is_due(ctx: EventContext) -> bool:
    top = ctx.top
    wanted = ctx.auto and "checkpoints" in top.can and not ctx.paused
    return wanted and top.task.state == "active" and top.task.first_save is None


def instruct(ctx: EventContext) -> None:
    """Tell the host what to save, in the reply."""
    task = ctx.top.task
    if ctx.reply.checkpoints or not (ctx.auto and task.key):
        return
    if start_is_due(ctx) or task.has_checkpoints:
        ctx.reply.checkpoints = _checkpointing(task)
        ctx.reply.checkpoints.may_wait = save_may_wait(ctx.top)


def save_may_wait(session: Session) -> bool:
    """True if the next stop will likely be continued, whatever its checkpoint holds."""
    task = session.task
    if task.checks or task.protect or not (task.has_checkpoints and session.running):
        return False
    return bool(session.open_todos or session.spent.continuations or session.active != session.root)


def ask_for_save(ctx: EventContext) -> None:
    """Leave this stop undecided, until the host reports it again with its checkpoint."""
    ctx.session.turns.pop()
    ctx.reply.checkpoints = _checkpointing(ctx.session.task)
    ctx.reply.checkpoints.needed = True


def see_start(session: Session, saved: Saved | None) -> None:
    task = session.task
    if task.first_save is not None or saved is None or saved.task != task.key:
        return
    late = task.state != "given" and tasks.has_written(session)
    task.first_save = "failed" if saved.round is None else "late" if late else "in_time"
    _keep(task, saved)


def see_stop(session: Session, saved: Saved | None) -> list[str] | None:
    """Record a stop's checkpoint. Gives every file that the task has changed, if that is known."""
    task = session.task
    if not task.has_checkpoints:
        return None
    if saved is None or saved.task != task.key:
        saved = Saved(task=task.key)
    _keep(task, saved)
    return saved.changed if saved.round is not None and task.first_save == "in_time" else None


def score_start(ctx: EventContext) -> None:
    task = ctx.session.task
    if task.first_save == "in_time" and task.best is None and task.latest is None:
        _score(ctx, 0, [task.start.get(command) for command in task.checks])


def score_stop(ctx: EventContext) -> None:
    session, saved = ctx.session, ctx.session.task.saved
    # Round 0 keeps its result from the start.
    if not (saved and saved.round):
        return
    results = [checks.on_these_files(session, command) for command in tasks.binding(session)]
    proofs = [result.proof if result else None for result in results]
    _score(ctx, saved.round, proofs, sound=not weakening.find(session).findings)


def better_than_the_last(task: Task) -> Round | None:
    best, latest = task.best, task.latest
    return best if best and latest and _rank(best) < _rank(latest) else None


def _score(ctx: EventContext, number: int, proofs: list[Proof | None], sound: bool = True) -> None:
    task = ctx.session.task
    bad = [place for place, proof in enumerate(proofs) if not (proof and proof.status == "passed")]
    failure = proofs[bad[0]] if bad else None
    if not proofs or (bad and failure is None):
        return
    if not sound:
        found = Round(number=number, note="weakened")
    elif failure is None:
        found = Round(number=number, passing=len(proofs), failing=0, note="the checks pass")
    elif failure.tests and failure.tests.failed:
        start = task.start.get(failure.command)
        # One error that keeps fifty tests from running is not one failure.
        lost = max(0, _ran(start.tests if start else None) - _ran(failure.tests))
        note = plural(failure.tests.failed, "failing test") + (f", {lost} not run" if lost else "")
        found = Round(number=number, passing=bad[0], failing=failure.tests.failed + lost, note=note)
    else:
        found = Round(number=number, passing=bad[0], note=f"`{one_line(failure.command)}` fails")
    if found == task.latest:
        return
    task.latest = found
    if found.failing is not None and (task.best is None or _rank(found) <= _rank(task.best)):
        task.best = found
    ctx.reply.checkpoints = _checkpointing(task, found)


def _ran(tests: Tests | None) -> int:
    return tests.total - tests.skipped if tests else 0


def _rank(each: Round) -> tuple[int, float]:
    return -each.passing, math.inf if each.failing is None else each.failing


def _checkpointing(task: Task, result: Round | None = None) -> Checkpointing:
    at = "stop" if task.has_checkpoints else "start"
    return Checkpointing(task=task.key, at=at, protect=task.protect, result=result)


def _keep(task: Task, saved: Saved) -> None:
    task.saved = Saved(
        task=task.key,
        round=saved.round,
        summary=one_line(saved.summary, 200),
        protected=[one_line(path, 200) for path in saved.protected[:20]],
        diff=clip(saved.diff, _DIFF_KEPT),
    )
    task.note(saved.notice)
