"""The tools that write something down on the active frame."""

from stackd.frames.drawing import name
from stackd.session import advice, moves
from stackd.session.event_context import EventContext
from stackd.text import one_line
from stackd.tools.call import Refused
from stackd.tools.catalog import Artifact, Choice, Summarize

_MAX_DECISIONS = 1000


def add_artifact(ctx: EventContext, args: Artifact) -> str:
    frame = moves.own(ctx)
    moves.add_artifacts(ctx, frame, [args.artifact])
    if args.artifact not in frame.artifacts:
        raise Refused(f"{name(frame)} holds all the artifacts that it can. Push a new frame.")
    return f"Recorded {one_line(args.artifact)} on {name(frame)}."


def add_decision(ctx: EventContext, args: Choice) -> str:
    frame = moves.own(ctx)
    if len(frame.decisions) >= _MAX_DECISIONS:
        raise Refused(f"{name(frame)} holds all the decisions that it can. Push a new frame.")
    if args.decision not in frame.decisions:
        moves.change(ctx, frame, decisions=[*frame.decisions, args.decision])
    return f"Recorded the decision on {name(frame)}."


def summarize(ctx: EventContext, args: Summarize) -> str:
    frame = moves.own(ctx)
    done = [c.title for c in ctx.tree.children(frame) if c.status == "completed"]
    facts = {"Completed": done, "Changed": frame.artifacts, "Decided": frame.decisions}
    known = " ".join(f"{k}: {'; '.join(items[-10:])}." for k, items in facts.items() if items)
    if not (args.note or known):
        raise Refused("There is nothing to checkpoint yet. Say in note what you have done.")
    moves.change(ctx, frame, checkpoint=args.note or known)
    advice.follow(ctx, "context_overflow")
    kept = one_line(frame.checkpoint, 400)
    return f"Checkpointed {name(frame)}; it comes back after a compaction: {kept}"
