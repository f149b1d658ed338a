"""The one function that the daemon, `replay`, `tune` and `policy test` all run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from stackd.core import (
    limits,
    messages,
    opening,
    outcome,
    presence,
    progress,
    start,
    steering,
    steps,
    takeover,
    turn,
    undo,
)
from stackd.events.inbound import (
    WHOLE_PROJECT,
    CheckFinished,
    Event,
    PermitAnswered,
    SessionOpened,
    ToolCalled,
    WaitFinished,
    WorkStarting,
)
from stackd.events.outbound import Reply, RunCheck
from stackd.session import checks, guard, layout, rounds, subagents, tasks
from stackd.session.event_context import EventContext
from stackd.session.phase import Phase
from stackd.session.project import Project
from stackd.session.rules import Rules
from stackd.session.state import Held, Session

_ANSWERS = {"check.finished": "check", "permit.answered": "permit", "wait.finished": "wait"}


def step(project: Project, event: Event, rules: Rules) -> Reply:
    """Apply one event to `project`, in place. The same events and rules give the same replies."""
    project.meta.tick += 1
    reply = Reply()
    if event.type == "frames.imported":
        takeover.on_import(project, event, reply)
    elif event.type == "frames.archived":
        takeover.on_archive(project)
    elif event.session != WHOLE_PROJECT:
        _handle_in_session(_context_of(project, event, rules, reply))
    elif event.type == "steered":
        steering.on_project(project, event)
    return reply


def _context_of(project: Project, event: Event, rules: Rules, reply: Reply) -> EventContext:
    session = project.sessions.get(event.session)
    if session is None:
        session = Session(id=event.session, started_at=event.at)
        if event.follows:
            session.lost, session.opened = True, False
        # A caller is older than its subagent, so parents can never go round in a circle.
        if isinstance(event, SessionOpened) and event.parent not in (None, session.id):
            session.parent, session.title = event.parent, event.title[:500]
            if event.parent and event.parent not in project.sessions:
                project.sessions[event.parent] = Session(id=event.parent, started_at=event.at)
    top = project.top_of(session)
    project.sessions[session.id] = session
    if top is not session:
        project.sessions[top.id] = top
    return EventContext(project, session, top, rules, event, reply)


def _handle_in_session(ctx: EventContext) -> None:
    session, event, reply = ctx.session, ctx.event, ctx.reply
    limits.count_time(ctx.top, event)
    if event.lease and event.lease != session.lease and event.type != "host.gone":
        session.lease = event.lease
    if session.parent:
        session.updated_at = event.at
        subagents.on_event(ctx, is_message=event.type in ("user.message", "model.finished"))
    _HANDLERS[event.type](ctx, event)
    if session.running:
        orders = {held.order.do for held in session.held.values()}
        phase: Phase = (
            "checking" if "check" in orders else "waiting" if "wait" in orders else "working"
        )
        if phase != session.phase:
            session.move(phase)
    reply.supervised, reply.reopen = ctx.auto, not session.opened
    reply.guarded = "refuse" in session.can and guard.is_on(ctx)
    reply.baseline = start.when(ctx)
    rounds.instruct(ctx)
    if session.folds_due:
        reply.wants = "history"
    elif session.notes or session.context_due:
        reply.wants = "anchor"


def _on_answer(ctx: EventContext, answer: CheckFinished | PermitAnswered | WaitFinished) -> None:
    """Handle again the event that waited for this answer from the host."""
    session = ctx.session
    held = session.held.get(answer.ref)
    if held is None or held.order.do != _ANSWERS[answer.type]:
        ctx.reply.text = "The session moved on before this finished. Call the tool again."
        return
    del session.held[answer.ref]
    if isinstance(answer, CheckFinished) and isinstance(held.order, RunCheck):
        _record_check(ctx, held, held.order, answer)
    if isinstance(answer, WaitFinished):
        # A command or a background job has run meanwhile.
        session.stale_tick = ctx.top.stale_tick = ctx.tick
        progress.see_files(session, answer.files)

    event = held.event
    again = replace(ctx, event=event, answer=answer)
    if isinstance(event, ToolCalled):
        steps.on_tool(again, event)
    elif isinstance(event, WorkStarting):
        start.on_start(again, event)
    elif not isinstance(answer, PermitAnswered) and answer.status == "aborted":
        turn.judge(again, event.model_copy(update={"finish": "aborted"}))
    else:
        turn.judge(again, event)


def _record_check(ctx: EventContext, held: Held, order: RunCheck, answer: CheckFinished) -> None:
    session, command = ctx.session, order.command
    if command not in ctx.top.task.checks:
        session.frame_check_tick = ctx.top.frame_check_tick = ctx.tick
    if answer.status == "aborted":
        return
    if order.why == "start":
        start.record(session, held, command, answer)
        return
    result = checks.record(session, held, command, answer)
    if order.why == "frame" and result.passed:
        for frame in tasks.frames_to_recheck(ctx):
            if frame.check == command:
                ctx.tree.update(frame, proofs=[result.proof])


_HANDLERS: dict[str, Callable[[EventContext, Any], None]] = {
    "session.opened": opening.on_open,
    "user.message": messages.on_message,
    "user.command": steering.on_command,
    "steered": steering.on_session,
    "work.starting": start.on_start,
    "run.ended": outcome.on_run_ended,
    "host.gone": presence.on_host_gone,
    "question.changed": presence.on_question,
    "command.starting": steps.on_command,
    "step.finished": steps.on_step,
    "model.finished": steps.on_model,
    "todos.updated": steps.on_todos,
    "tool.called": steps.on_tool,
    "compaction": steps.on_compaction,
    "request.building": layout.on_request,
    "turn.ended": turn.on_end,
    "turn.undone": undo.on_undo,
    "continuation.failed": turn.on_continuation_failed,
    **dict.fromkeys(_ANSWERS, _on_answer),
}
