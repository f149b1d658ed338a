"""The tools that make and start frames."""

from stackd.frames.drawing import name
from stackd.frames.frame import MOVES, OPEN, Frame, Status
from stackd.frames.tree import MAX_DEPTH, MAX_FRAMES
from stackd.session import advice, layout, moves, tasks
from stackd.session.event_context import EventContext
from stackd.tools import permission
from stackd.tools.call import Refused, event, find, find_own
from stackd.tools.catalog import Activate, NewFrame, Plan, PlanChildren

_LISTED = 100


def push(ctx: EventContext, args: NewFrame) -> str:
    (frame,) = _create(ctx, moves.own(ctx), [args], "in_progress")
    return _start(ctx, frame)


def plan(ctx: EventContext, args: Plan) -> str:
    (frame,) = _create(ctx, find_own(ctx, args.parent_session_id), [args], "planned")
    return f"Planned {name(frame)}. Start it with stack_frame_activate."


def plan_children(ctx: EventContext, args: PlanChildren) -> str:
    frames = _create(ctx, find_own(ctx, args.parent_session_id), args.children, "planned")
    lines = [f"{place}. {name(frame)}" for place, frame in enumerate(frames[:_LISTED], 1)]
    if len(frames) > _LISTED:
        lines.append(f"and {len(frames) - _LISTED} more")
    return "\n".join(["Planned:", *lines, "Start the first with stack_frame_activate."])


def activate(ctx: EventContext, args: Activate) -> str:
    frame, me = find(ctx, args.session_id), ctx.session.id
    if frame.kind != "task" and frame.session not in (me, None):
        raise Refused(f"{name(frame)} is another session's own frame. Activate a task below it.")
    if frame.kind == "automatic":
        raise Refused(f"{name(frame)} is automatic and ends by itself. Go on with your work.")
    startable = frame.status == "in_progress" or "in_progress" in MOVES[frame.status]
    if not startable and frame.id != ctx.session.root:
        raise Refused(f"{name(frame)} is {frame.status}. For more work on it, push a new frame.")
    if frame.session != me:
        _take_over(ctx, frame)
    return _start(ctx, frame)


def _take_over(ctx: EventContext, frame: Frame) -> None:
    taken = [
        below
        for _, below in ctx.tree.walk(frame)
        if below is frame
        or (
            below.kind == "task"
            and below.status in (*OPEN, "blocked")
            and below.session == frame.session
        )
    ]
    # What one session was allowed to run, another may not be.
    permission.require(ctx, (each.check for each in taken))
    for each in taken:
        record = (ctx.tick, each.session)
        moves.change(ctx, each, session=ctx.session.id, kind="task", taken=record)
        for child in ctx.tree.children(each):
            # Or its session would go on working in the frame above it.
            if child.kind == "automatic" and child.status == "in_progress":
                moves.change(ctx, child, "invalidated", reason="Its parent was taken over.")


def _start(ctx: EventContext, frame: Frame) -> str:
    moves.enter(ctx, frame, event(ctx).call)
    tasks.take_up(ctx.session)
    if event(ctx).by == "user":
        return f"Started {name(frame)}."
    context = layout.inject(ctx, frame)
    return f"Started {name(frame)}. When it is done, call stack_frame_pop.\n{context}"


def _create(
    ctx: EventContext, parent: Frame, wanted: list[NewFrame], status: Status
) -> list[Frame]:
    if parent.kind == "automatic":
        parent = ctx.tree[parent.parent or ""]
    if parent.status not in (*OPEN, "blocked") and parent.id != ctx.session.root:
        raise Refused(f"{name(parent)} is {parent.status}. Name an open frame as the parent.")
    if len(ctx.tree.ancestors(parent)) >= MAX_DEPTH:
        raise Refused(f"Frames nest {MAX_DEPTH} deep at most. Finish this one and pop it.")
    if len(ctx.tree) + len(wanted) > MAX_FRAMES:
        raise Refused(
            f"A project holds {MAX_FRAMES:,} frames at most. Go on without one; the user can "
            "delete .opencode/stack to archive them."
        )
    permission.require(ctx, (each.check for each in wanted))

    if parent.id == ctx.session.root:
        moves.reopen(ctx, parent)
    tasks.take_up(ctx.session)
    advice.follow(ctx, "failure_boundary", "context_switch", "complexity", "duration")
    return [
        moves.create(
            ctx,
            parent,
            status,
            title=each.title,
            criteria=each.success_criteria,
            criteria_short=each.success_criteria_compacted,
            check=each.check,
        )
        for each in wanted
    ]
