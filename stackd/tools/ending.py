"""The tools that end frames."""

from itertools import islice

from stackd.events.outbound import Proof
from stackd.frames.drawing import name
from stackd.frames.frame import MOVES, Frame, Status
from stackd.session import advice, checks, moves, tasks, work
from stackd.session.event_context import EventContext
from stackd.text import plural
from stackd.tools.call import NeedsHost, Refused, event, find_own
from stackd.tools.catalog import Invalidate, Pop


def pop(ctx: EventContext, args: Pop) -> str:
    session, frame = ctx.session, find_own(ctx, args.frame_id)
    _allow(frame, args.status)
    proofs = _prove(ctx, frame) if args.status == "completed" else []

    started = session.focus[frame.id].call if frame.id in session.focus else None
    dropped = moves.end(
        ctx,
        frame,
        args.status,
        results=args.results,
        results_short=args.results_compacted,
        proofs=proofs,
        reason="",
    )
    tasks.take_up(session)
    advice.follow(ctx, "goal_completion", "stagnation", "context_overflow")

    lines = [f"{name(frame)} is {args.status}" + (": its check passes." if proofs else ".")]
    if frame.unverified:
        lines.append("It has no check, so your word is taken (unverified).")
    if dropped:
        lines.append(f"{plural(len(dropped), 'open frame')} below it went with it.")
    call = event(ctx).call
    # A blocked frame is taken up again, and then needs its messages.
    foldable = frame.kind == "task" and args.status != "blocked"
    folds = ctx.policy.context.folding and "fold" not in ctx.top.cannot
    if started and call and foldable and folds and not session.unfolded:
        session.folds_due.append((frame.id, started, call))
        lines.append("Its messages may be folded away; stack_frame_details reads them back.")
    return " ".join([*lines, _what_next(ctx)]).strip()


def invalidate(ctx: EventContext, args: Invalidate) -> str:
    frame = find_own(ctx, args.session_id)
    _allow(frame, "invalidated")
    dropped = moves.end(ctx, frame, "invalidated", reason=args.reason)
    tasks.take_up(ctx.session)
    advice.follow(ctx, "stagnation")

    lines = [f"{name(frame)} is invalidated."]
    if dropped:
        lines.append(f"{plural(len(dropped), 'planned frame')} below it went with it.")
    running = [name(f) for _, f in ctx.tree.walk(frame) if f.status == "in_progress"]
    if running:
        lines.append(f"Warning: still in progress below it: {', '.join(running[:10])}.")
    return " ".join([*lines, _what_next(ctx)]).strip()


def _allow(frame: Frame, status: Status) -> None:
    if status in MOVES[frame.status]:
        return
    if frame.status == "planned":
        raise Refused(
            f"{name(frame)} has not started. Call stack_frame_activate first, or drop it with "
            "stack_frame_invalidate."
        )
    raise Refused(f"{name(frame)} is already {frame.status}. stack_status shows what is open.")


def _prove(ctx: EventContext, frame: Frame) -> list[Proof]:
    """The passing checks that cover the frame. Raises unless it may complete."""
    if children := [name(child) for child in islice(ctx.tree.open_children(frame), 10)]:
        raise Refused(
            f"{name(frame)} has open children: {', '.join(children)}. "
            "Finish or invalidate them first."
        )
    if event(ctx).by == "user":
        return []
    session = ctx.session
    proofs = []
    commands = tasks.binding(session) if frame.id == session.root else [frame.check]
    for command in filter(None, commands):
        found = checks.remembered(session, command)
        if found is None:
            again = checks.on_these_files(session, command)
            raise NeedsHost(checks.order(ctx, command, "again" if again else "due"))
        if not found.passed:
            raise Refused(
                f"{name(frame)} is not complete. {checks.report(ctx, found)}\n"
                "Fix that and pop again, or pop it as failed or blocked."
            )
        proofs.append(found.proof)
    return proofs


def _what_next(ctx: EventContext) -> str:
    if event(ctx).by == "user":
        return ""
    left = work.survey(ctx)
    frame = work.next_frame(ctx, left)
    if frame is None:
        return "Tell the user what you need from them." if left.blocked else "No frames are open."
    if frame is moves.own(ctx):
        return f"You are back in {name(frame)}. Finish it, then pop it."
    return f"Next: stack_frame_activate {name(frame)}."
