"""Making, activating and ending a session's frames."""

from typing import Any

from stackd.frames.frame import FINISHED, MOVES, OPEN, Frame, Move, Status
from stackd.session.event_context import EventContext, digest
from stackd.session.state import LISTED, Focus, Usage, remember
from stackd.text import clip, one_line

_MOVES_KEPT = 40
_MAX_ARTIFACTS = 1000
# The frames below that go with a frame that ends in this way.
_DROPS: dict[Status, tuple[Status, ...]] = {"failed": OPEN, "invalidated": ("planned",)}


def root(ctx: EventContext) -> Frame:
    """The session's root frame. It is made here when there is none, as after an archive."""
    session, tree = ctx.session, ctx.tree
    frame = tree.get(session.root) or tree.get(session.id)
    if frame is None:
        frame = create(ctx, None, "in_progress", id=session.id, kind="root", title="Session")
        name_root(ctx, frame)
    elif frame.session != session.id:
        tree.update(frame, session=session.id, kind="root")
        reopen(ctx, frame)
    if session.root != frame.id:
        session.root = frame.id
    return frame


def name_root(ctx: EventContext, frame: Frame) -> None:
    request = ctx.session.goal.text or ctx.session.title
    if request.strip():
        ctx.tree.update(frame, title=one_line(request, 80), criteria=clip(request, 2000))


def active(ctx: EventContext) -> Frame:
    """The active frame or, if it has ended or another session has taken it, the next one up."""
    session, tree = ctx.session, ctx.tree
    frame = recorded = tree.get(session.active)
    while frame and (frame.session != session.id or frame.status != "in_progress"):
        frame = tree.get(frame.parent)
    frame = frame or root(ctx)
    if frame is not recorded:
        session.active = frame.id
    return frame


def own(ctx: EventContext) -> Frame:
    """The active frame as the agent knows it: the parent, if the active one is automatic."""
    frame = active(ctx)
    return ctx.tree[frame.parent] if frame.kind == "automatic" and frame.parent else frame


def focus(ctx: EventContext, frame: Frame | None = None) -> Focus:
    """The counts for the agent's own frame. Pass that as `frame` to save looking it up."""
    focuses, frame_id = ctx.session.focus, (frame or own(ctx)).id
    if frame_id not in focuses:
        focuses[frame_id] = Focus()
    return focuses[frame_id]


def create(ctx: EventContext, parent: Frame | None, status: Status, **fields: Any) -> Frame:
    # From the event alone, so that a replay of one session makes the same ids.
    frame_id = fields.pop("id", None) or "f_" + digest(f"{ctx.event.id} {fields['title']}", 3)
    while frame_id in ctx.tree:
        frame_id = "f_" + digest(frame_id + ctx.event.id, 4)
    frame = Frame(
        id=frame_id,
        parent=parent.id if parent else None,
        session=ctx.session.id,
        status=status,
        created_at=ctx.at,
        updated_at=ctx.at,
        history=[Move(ctx.tick, ctx.at, status)],
        **fields,
    )
    ctx.project.meta.touched = frame.id
    return ctx.tree.add(frame)


def change(ctx: EventContext, frame: Frame, status: Status | None = None, **fields: object) -> None:
    if status:
        first, *later = [*frame.history, Move(ctx.tick, ctx.at, status)]
        fields |= {"status": status, "history": [first, *later[-_MOVES_KEPT:]]}
    ctx.tree.update(frame, updated_at=ctx.at, **fields)
    ctx.project.meta.touched = frame.id


def add_artifacts(ctx: EventContext, frame: Frame, paths: list[str]) -> None:
    artifacts = list(dict.fromkeys([*frame.artifacts, *paths]))[:_MAX_ARTIFACTS]
    if len(artifacts) > len(frame.artifacts):
        change(ctx, frame, artifacts=artifacts)


def reopen(ctx: EventContext, frame: Frame) -> None:
    """Put a frame back in progress, if its status allows. A root's always does."""
    is_root = frame.kind in ("root", "subagent")
    if frame.status != "in_progress" and (is_root or "in_progress" in MOVES[frame.status]):
        change(ctx, frame, status="in_progress", reason="", proofs=[])


def reopen_completed(ctx: EventContext, frame: Frame) -> None:
    """Make a completed frame the active one again, with the completed frames above it."""
    for each in (frame, *ctx.tree.ancestors(frame)):
        if each.kind == "task" and each.status == "completed" and each.session == frame.session:
            change(ctx, each, status="planned", proofs=[])
    enter(ctx, frame)


def enter(ctx: EventContext, frame: Frame, call: str | None = None) -> None:
    """Make a frame the active one, and start it and the frames above it."""
    flush_usage(ctx)
    end_automatic(ctx, "invalidated", "The agent moved to another frame.")
    session = ctx.session
    path = [f for f in (frame, *ctx.tree.ancestors(frame)) if f.session == session.id]
    for step in reversed(path):
        reopen(ctx, step)
    session.focus = {f.id: session.focus.get(f.id) or Focus(call=call) for f in path}
    session.active = ctx.project.meta.touched = frame.id


def end_automatic(ctx: EventContext, status: Status, why: str) -> None:
    frame = active(ctx)
    if frame.kind == "automatic":
        flush_usage(ctx)
        change(ctx, frame, status=status, reason=why)
        # Or the same failures would push again in the next frame.
        ctx.session.trail.failures = 0
        active(ctx)


def end(ctx: EventContext, frame: Frame, status: Status, **fields: object) -> list[Frame]:
    """End a frame, and return the frames below it that are dropped with it."""
    session = ctx.session
    flush_usage(ctx)
    if frame.id in session.focus or frame is own(ctx):
        end_automatic(ctx, "failed" if status == "blocked" else status, "Its parent ended.")
    below = [f for _, f in ctx.tree.walk(frame) if f is not frame and f.session == session.id]
    dropped = [f for f in below if f.status in _DROPS.get(status, ())]
    for child in dropped:
        change(ctx, child, status="invalidated", reason=f"A frame above it was {status}.")
        record_ending(ctx, child)
    change(ctx, frame, status=status, **fields)
    record_ending(ctx, frame)
    if frame.id in session.focus and frame.id != session.root:
        session.active = frame.parent
    now = active(ctx)
    path = {f.id for f in (now, *ctx.tree.ancestors(now))}
    session.focus = {key: value for key, value in session.focus.items() if key in path}
    ctx.project.meta.touched = now.id
    return dropped


def finished_item(ctx: EventContext) -> bool:
    """Count a completed frame or todo, and say whether the agent did work for it.

    Reading counts as such work only in a task that has written nothing. It is progress in any.
    """
    session, goal, progress = ctx.session, ctx.session.goal, ctx.session.progress
    had_work = goal.wrote or (progress.worked and session.wrote_tick <= session.task.tick)
    goal.finished += had_work
    progress.finished |= progress.worked
    progress.worked = goal.wrote = False
    return had_work


def flush_usage(ctx: EventContext) -> None:
    """Move the pending steps, tokens and cost onto the active frame."""
    used = ctx.session.pending_usage
    frame = ctx.tree.get(ctx.session.active)
    if frame and used != Usage():
        steps, tokens = frame.steps + used.steps, frame.tokens + used.tokens
        ctx.tree.update(frame, steps=steps, tokens=tokens, cost=frame.cost + used.cost)
        ctx.session.pending_usage = Usage()


def record_ending(ctx: EventContext, frame: Frame) -> None:
    """Record on the goal how a frame ended: failed, dropped, unverified or finished."""
    goal = ctx.session.goal
    if frame.status not in FINISHED or frame.kind == "automatic":
        return
    if frame.status == "failed":
        ctx.session.progress.worked = goal.wrote = False
        goal.failed = dict([*goal.failed.items(), (frame.id, ctx.tick)][-LISTED:])
    elif frame.status == "invalidated":
        goal.drop(frame.title)
    elif frame.kind == "task":
        if frame.unverified:
            remember(goal.unverified, one_line(frame.title, 80), LISTED)
        if finished_item(ctx):
            failed = goal.failed.items()
            goal.failed = {k: t for k, t in failed if not _cancels_failure(ctx, frame, k, t)}
        elif frame.proofs:
            goal.failed.pop(frame.id, None)
    else:
        goal.failed.pop(frame.id, None)


def _cancels_failure(ctx: EventContext, completed: Frame, failed_id: str, failed_tick: int) -> bool:
    """True if `completed` is the failed frame, one planned after it failed, or one above it."""
    failed = ctx.tree.get(failed_id)
    if failed is None or failed is completed or completed.history[0].tick > failed_tick:
        return True
    return any(above is completed for above in ctx.tree.ancestors(failed))
