"""Frames for the host's subagents. A subagent is never continued: its caller wants its report."""

from stackd.events.inbound import TurnEnded
from stackd.frames.frame import Frame, Status
from stackd.frames.tree import MAX_DEPTH
from stackd.policy.values import matches
from stackd.session import moves
from stackd.session.event_context import EventContext
from stackd.session.state import Subagent
from stackd.text import clip, one_line

_KEPT = 30
_IDLE_KEPT = 50
_REPORT_KEPT = 2000


def caller(ctx: EventContext) -> EventContext | None:
    found = ctx.project.sessions.get(ctx.session.parent) if ctx.session.parent else None
    return ctx.of(found) if found else None


def on_event(ctx: EventContext, is_message: bool) -> None:
    """Keep the caller's record of this subagent, and give it a frame if the policy says so."""
    above, session = caller(ctx), ctx.session
    if above is None:
        return
    records = above.session.subagents
    if session.id not in records:
        records[session.id] = Subagent(title=one_line(session.title), started_at=ctx.at)
        above.session.count("subagents")
        ended = [key for key, record in records.items() if record.ended]
        idle = [key for key, record in records.items() if record.idle_at and not record.ended]
        for old in ended[:-_KEPT] + idle[:-_IDLE_KEPT]:
            del records[old]
    record, settings = records[session.id], ctx.policy.subagents
    if is_message:
        record.messages += 1
    if record.frame or not settings.enabled:
        return
    long_enough = (
        ctx.at - record.started_at >= settings.min_duration_ms
        and record.messages >= settings.min_messages
    )
    uses_frames = ctx.event.type == "tool.called"
    if long_enough or uses_frames or any(matches(p, session.title) for p in settings.patterns):
        _give_frame(ctx, above, record)


def on_request(ctx: EventContext) -> None:
    """The caller has written to its subagent, perhaps to one that had ended."""
    if record := _record(ctx):
        record.idle_at, record.ended = None, False
    if frame := ctx.tree.get(ctx.session.root):
        moves.reopen(ctx, frame)
        if not frame.criteria:
            moves.change(ctx, frame, criteria=ctx.session.goal.text)
        ctx.session.context_due = ctx.policy.subagents.inject_parent_context


def on_stop(ctx: EventContext, event: TurnEnded) -> None:
    if record := _record(ctx):
        record.idle_at = ctx.at
        record.failed = event.finish not in ("stop", "length")
        record.report = clip(event.text or event.error, _REPORT_KEPT)
    if above := caller(ctx):
        _give_back(above, ctx.session.id)


def settle(ctx: EventContext, reported: bool) -> None:
    """End the subagents that have been idle long enough, or whose caller has their report."""
    settings = ctx.policy.subagents
    for child_id, record in ctx.session.subagents.items():
        if record.ended or record.idle_at is None or not settings.auto_complete:
            continue
        if reported or ctx.at - record.idle_at >= settings.idle_delay_ms:
            complete(ctx, child_id, "failed" if record.failed else "completed", record.report)


def complete(ctx: EventContext, child_id: str, status: Status, summary: str) -> Frame | None:
    record = ctx.session.subagents[child_id]
    record.ended, record.report = True, ""
    _give_back(ctx, child_id)
    frame, child = ctx.tree.get(record.frame), ctx.project.sessions.get(child_id)
    if frame and child and frame.status == "in_progress":
        below = ctx.of(child)
        for left in ctx.tree.open_tasks(child_id):
            moves.change(below, left, "invalidated", reason="The subagent returned without it.")
        moves.end(below, frame, status, results=summary, results_short=one_line(summary, 300))
        ctx.project.meta.touched = moves.active(ctx).id
    return frame


def _give_back(above: EventContext, child_id: str) -> None:
    """Return to the caller the frames that its subagent took over, whatever their status."""
    for frame in above.tree.owned(child_id):
        if frame.taken and frame.taken[1] == above.session.id:
            above.tree.update(frame, session=above.session.id, taken=None)
            moves.record_ending(above, frame)


def _record(ctx: EventContext) -> Subagent | None:
    above = caller(ctx)
    return above.session.subagents.get(ctx.session.id) if above else None


def _give_frame(ctx: EventContext, above: EventContext, record: Subagent) -> None:
    session, parent = ctx.session, moves.own(above)
    if session.id in ctx.tree or len(ctx.tree.ancestors(parent)) >= MAX_DEPTH:
        return
    frame = moves.create(
        ctx,
        parent,
        "in_progress",
        id=session.id,
        kind="subagent",
        title=record.title or "Subagent",
        criteria=session.goal.text,
    )
    record.frame = session.root = session.active = frame.id
