"""Ending supervision: recording the outcome, closing the task, and telling the user."""

from typing import Literal

from stackd.core import findings
from stackd.core.situation import Verdict
from stackd.core.wording import TITLES
from stackd.events.inbound import RunEnded
from stackd.events.outbound import Halt, Notice, Outcome
from stackd.events.reasons import ONLY_ASKS, Reason
from stackd.session import moves, tasks
from stackd.session.event_context import EventContext
from stackd.session.phase import Phase
from stackd.session.state import Ending
from stackd.text import printable, tail

_LEVELS: dict[Outcome, Literal["info", "success", "warning", "error"]] = {
    "done": "success",
    "stopped": "info",
    "error": "error",
}
# The end of the agent's words: enough to hold the choices that come before a question.
_QUESTION_SHOWN = 800
_QUESTION_PASSED = 4000
_BLOCKS_THE_FRAME = (Reason.STALLED, Reason.LIMIT, Reason.STAGNATION, Reason.COMPACTIONS)
# After these the host may take the turn up again without a message from the user.
_TEMPORARY_REASONS = (
    Reason.DONE,
    Reason.QUESTION_OPEN,
    Reason.PAUSED,
    Reason.LATE,
    Reason.HOST_GONE,
)


def conclude(
    ctx: EventContext,
    verdict: Verdict,
    phase: Phase = "ended",
    *,
    evidence: list[str] | None = None,
    question: str | None = None,
    signals: dict[str, str | int | float | bool] | None = None,
) -> None:
    """Record the verdict as the session's outcome, and tell the user."""
    session, (reason, summary) = ctx.session, verdict
    session.drop_held_stops(and_baseline=True)
    if reason.outcome is None:
        ctx.decide(reason.action, reason, ctx.auto, summary=summary, signals=signals or {})
        if session.running:
            session.move("idle")
        return
    if reason is Reason.DONE:
        _finish_task(ctx, summary)
    caveats = findings.caveats(ctx, summary)
    found = dict(findings.gather(ctx, [*(evidence or []), *caveats], question))
    details = {"summary": summary, "outcome": reason.outcome, "signals": signals or {}}
    ctx.decide(reason.action, reason, ctx.auto, **details, **found)
    if ctx.auto and reason in _BLOCKS_THE_FRAME:
        frame = moves.own(ctx)
        if frame.status == "in_progress":
            moves.end(ctx, frame, "blocked", reason=summary)
    phase = "paused" if reason is Reason.PAUSED else phase
    session.move(phase, Ending(reason=reason, summary=summary, **found))
    if session is ctx.top:
        _notify(ctx, reason.outcome, verdict, caveats)


def halt(ctx: EventContext, verdict: Verdict) -> None:
    """End a running turn."""
    conclude(ctx, verdict, "halted")
    ctx.reply.order = Halt(session=ctx.session.id)


def on_run_ended(ctx: EventContext, event: RunEnded) -> None:
    wake(ctx)
    if event.saved:
        findings.note_changes(ctx, [], event.saved)
    verdict = Verdict(Reason(event.reason), event.summary)
    conclude(ctx, verdict, "halted", evidence=event.evidence, question=event.question)


def wake(ctx: EventContext, past_error: bool = False) -> None:
    """Drop a temporary outcome, as the agent is at work again without a new message.

    `past_error`: the host has got past the provider's error by itself, as by compacting.
    """
    session, ending = ctx.session, ctx.session.ending
    if session.running:
        return
    mended = ending and past_error and ending.reason is Reason.PROVIDER_ERROR
    if ending is None or ending.reason in _TEMPORARY_REASONS or mended:
        session.move("working")
        if session.task.state == "done":
            session.task.state = "active"
        if ending and ending.reason is Reason.DONE:
            moves.reopen(ctx, moves.root(ctx))


def _finish_task(ctx: EventContext, summary: str) -> None:
    """The task is done: release its checks, and give its frames their proofs."""
    session, root = ctx.session, moves.root(ctx)
    proofs = tasks.final_proofs(session) or []
    if tasks.grade(session) == "proven":
        session.goal.unverified = []
        for frame in tasks.completed_frames(ctx):
            if not (frame.check or frame.proofs):
                ctx.tree.update(frame, proofs=proofs)
    if root.status == "completed":
        ctx.tree.update(root, proofs=proofs)
    elif ctx.auto and not ctx.tree.open_tasks(session.id):
        moves.end(ctx, root, "completed", proofs=proofs, reason=summary)
    # A task that was given during this turn still waits for its own.
    if session.task.state == "active":
        session.task.state = "done"


def _notify(ctx: EventContext, outcome: Outcome, verdict: Verdict, caveats: list[str]) -> None:
    session = ctx.session
    chat = outcome == "done" and not (
        session.spent.steps or session.spent.continuations or tasks.binding(session)
    )
    command = ctx.policy.notify.command if outcome != "stopped" else ""
    if chat or not (ctx.auto or command):
        return
    if session.ending and session.ending.changes:
        caveats = [*caveats, f"{session.ending.changes}: stackd diff"]
    question = (session.ending and session.ending.question) or ""
    details = {
        "STACKD_OUTCOME": outcome,
        "STACKD_REASON": str(verdict.reason),
        "STACKD_PROOF": (session.ending and session.ending.proof) or "",
        "STACKD_SUMMARY": verdict.summary,
        "STACKD_QUESTION": printable(tail(question, _QUESTION_PASSED)),
        "STACKD_TITLE": moves.root(ctx).title,
        "STACKD_SESSION": session.id,
        "STACKD_PROJECT": ctx.project.path,
    }
    lines = [] if question and verdict.reason in ONLY_ASKS else [verdict.summary]
    if question:
        lines.append(f"The agent asks: {printable(tail(question, _QUESTION_SHOWN))}")
    ctx.reply.notices.append(
        Notice(
            level=_LEVELS.get(outcome, "warning"),
            text=f"{TITLES[outcome]}: " + "\n".join([*lines, *caveats]),
            outcome=outcome,
            command=command or None,
            env=details if command else {},
        )
    )
