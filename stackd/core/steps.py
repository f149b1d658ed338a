"""What happens within a turn: tool calls, usage, todos and compactions."""

import json

from stackd.core import autopilot, outcome, progress
from stackd.core.situation import Verdict
from stackd.events.inbound import (
    CommandStarting,
    Compaction,
    ModelFinished,
    StepFinished,
    Todo,
    TodosUpdated,
    ToolCalled,
)
from stackd.events.reasons import Reason
from stackd.frames.drawing import name
from stackd.session import advice, guard, layout, moves, subagents, tasks, work
from stackd.session.event_context import EventContext
from stackd.session.state import remember
from stackd.text import clip, one_line, plural
from stackd.tools import dispatch
from stackd.tools.call import NeedsHost, Refused

_FILES_COUNTED = 50
_FRAMES_FOR_SUMMARY = 30


def on_command(ctx: EventContext, event: CommandStarting) -> None:
    # A host that has stopped waiting has run the command, so it must not be listed as refused.
    if not ctx.late and (refusal := guard.refuse(ctx, event.command)):
        ctx.reply.text, ctx.reply.refused = f"{layout.PREFIX} Refused: {refusal}", True


def on_step(ctx: EventContext, step: StepFinished) -> None:
    session = ctx.session
    outcome.wake(ctx, past_error=not step.error)
    new_state = progress.see_step(session, step, ctx.tick)
    if ctx.top is not session:
        progress.see_step(ctx.top, step, ctx.tick)
    subagents.settle(ctx, reported=step.tool == "subagent")
    if step.paths and not step.error and _has_frame(ctx):
        paths = [clip(path, 500) for path in step.paths]
        moves.add_artifacts(ctx, moves.own(ctx), paths)
        for path in paths[:_FILES_COUNTED]:
            remember(moves.focus(ctx).files, path, _FILES_COUNTED)
    _count_step(ctx, step, new_state)


def on_tool(ctx: EventContext, event: ToolCalled) -> None:
    if ctx.late:
        ctx.reply.text = "The call reached stackd too late, and nothing was done. Call it again."
        return
    if event.by == "agent":
        outcome.wake(ctx, past_error=True)
    if ctx.answer is None and event.name == "stack_frame_pop":
        progress.see_files_for_check(ctx.session, event.files)
    subagents.settle(ctx, reported=False)
    try:
        text = dispatch.run(ctx, event)
    except NeedsHost as need:
        ctx.hold(event, need.order)
        return
    except Refused as refusal:
        text, ctx.reply.refused = f"Refused: {refusal}", True

    if event.by == "agent":
        step = StepFinished(
            **event.model_dump(include={"id", "project", "session"}),
            at=ctx.at,
            tool="other",
            name=event.name,
            input=f"{event.name} {json.dumps(event.args, sort_keys=True, default=str)}",
            output=text,
            error=ctx.reply.refused,
        )
        _count_step(ctx, step, new_state=False)
        # A note after its JSON would spoil it, and goes out with the next request instead.
        notes = [] if event.name == "stack_get_state" else layout.take_notes(ctx)
        text = "\n\n".join([text, *(f"{layout.PREFIX} {note}" for note in notes)])
    elif not ctx.reply.refused:
        layout.tell(ctx, f"The user has changed the frames: {clip(text, 500)}")
        ctx.session.context_due = True
    ctx.reply.text = text


def on_model(ctx: EventContext, event: ModelFinished) -> None:
    session = ctx.session
    for counter in (ctx.top.spent, session.total, session.pending_usage):
        counter.tokens += event.tokens
        counter.cost += event.cost
    session.saved_tokens += session.folded_tokens
    session.context = event.context or session.context
    session.window = event.window or session.window
    # A turn that is ending anyway is left to the stop decision, for it may be done.
    if event.final or autopilot.enforce_limits(ctx):
        return
    idle = session.progress.idle_replies = session.progress.idle_replies + 1 if event.idle else 0
    # `>`, as the first of these replies was not yet a retry.
    if idle > ctx.policy.limits.stalls and ctx.may_act:
        summary = f"The provider ended {idle} replies in a row unfinished, with no tool call"
        outcome.halt(ctx, Verdict(Reason.STALLED, f"{summary} (limits.stalls)."))
    elif _has_frame(ctx):
        autopilot.score(ctx)


def on_todos(ctx: EventContext, event: TodosUpdated) -> None:
    session = ctx.session
    todos = [Todo(text=one_line(todo.text, 200), status=todo.status) for todo in event.todos]
    before = {todo.text: todo.status for todo in session.todos}
    listed = {todo.text for todo in todos}
    # Some hosts report the list unchanged, and that is not the agent touching it.
    if todos == session.todos:
        return
    tasks.take_up(session)
    for todo in todos:
        if todo.status == "completed" and before.get(todo.text) != "completed":
            moves.finished_item(ctx)
        if todo.status == "cancelled" and before.get(todo.text) != "cancelled":
            session.goal.drop(todo.text)
    gone = [todo.text for todo in session.open_todos if todo.text not in listed]
    session.todos = todos
    new = listed - before.keys()
    reworded = len(new) >= len(gone) or any(todo.text in new for todo in session.open_todos)
    if not reworded:
        for text in gone:
            session.goal.drop(text)


def on_compaction(ctx: EventContext, event: Compaction) -> None:
    session = ctx.session
    if event.phase == "started":
        ctx.reply.text = _for_summariser(ctx)
        return
    session.count("compactions")
    session.context = 0
    advice.withdraw(ctx, "context_overflow")
    if _has_frame(ctx):
        layout.after_compaction(ctx)
    if session.running and progress.see_compaction(session) >= ctx.policy.limits.stalls:
        count = plural(session.progress.compactions, "compaction")
        summary = f"{count} brought no progress (limits.stalls)."
        if ctx.may_act and not autopilot.enforce_limits(ctx):
            outcome.halt(ctx, Verdict(Reason.COMPACTIONS, summary))


def _has_frame(ctx: EventContext) -> bool:
    return ctx.session.parent is None or ctx.session.root is not None


def _count_step(ctx: EventContext, step: StepFinished, new_state: bool) -> None:
    session = ctx.session
    session.drop_held_stops()
    for counter in (ctx.top.spent, session.total, session.pending_usage):
        counter.steps += 1
    session.trail.observe(step, new_state, ctx.policy)
    if not autopilot.enforce_limits(ctx) and _has_frame(ctx):
        frame = moves.own(ctx)
        moves.focus(ctx, frame).steps += 1
        check = frame.check
        autopilot.score(ctx, ran_check=bool(check) and (step.input, step.exit) == (check, 0))


def _for_summariser(ctx: EventContext) -> str | None:
    frames = [*ctx.tree.open_tasks(ctx.session.id), *work.blocked_in_goal(ctx)]
    if not frames:
        return None
    frames.sort(key=lambda frame: frame.status == "planned")
    lines = [
        f"- {name(frame)}, {frame.status}: {one_line(frame.criteria_short or frame.criteria, 200)}"
        for frame in frames[:_FRAMES_FOR_SUMMARY]
    ]
    if len(frames) > len(lines):
        lines.append(f"- and {len(frames) - len(lines)} more")
    heading = "These frames are open. Keep what has been done toward each one's success criteria:"
    return "\n".join([heading, *lines])
