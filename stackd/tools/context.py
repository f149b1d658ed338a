"""The tools that show what the model is given."""

from stackd.context import xml
from stackd.frames.drawing import name
from stackd.session import layout, moves
from stackd.session.event_context import EventContext
from stackd.text import clip, plural
from stackd.tools.call import find
from stackd.tools.catalog import AnyFrame, Args, Preview


def info(ctx: EventContext, args: Args) -> str:
    frame = moves.own(ctx)
    built = layout.context(ctx, frame)
    lines = [f"Context of {name(frame)}, in tokens used of each budget:"]
    for part, budget in xml.budgets(ctx.policy.context).items():
        left_out = built.left_out.get(part)
        note = f" ({plural(left_out, 'frame')} left out)" if left_out else ""
        lines.append(f"{part}: {built.tokens[part]} of {budget}{note}")
    if ctx.session.window:
        lines.append(f"model's window: {ctx.session.context} of {ctx.session.window}")
    return "\n".join(lines)


def preview(ctx: EventContext, args: Preview) -> str:
    text = layout.context(ctx, moves.own(ctx)).xml
    return clip(text, args.max_length or len(text))


def cache_clear(ctx: EventContext, args: AnyFrame) -> str:
    """There is no cache, so this has a fresh frame context sent with the next request."""
    if args.session_id:
        owners = {find(ctx, args.session_id).session}
    else:
        owners = {f.session for f in ctx.tree if f.kind == "task" and f.status == "in_progress"}
        owners.add(ctx.session.id)
    found = [ctx.project.sessions.get(owner) for owner in sorted(filter(None, owners))]
    sessions = [session for session in found if session]
    for session in sessions:
        ctx.of(session).session.context_due = True
    return (
        f"The context of {plural(len(sessions), 'session')} is built afresh for the next request."
    )


def compaction_info(ctx: EventContext, args: Args) -> str:
    session, folds = ctx.session, layout.load(ctx).folds
    folding = "on" if ctx.policy.context.folding else "off"
    if session.unfolded:
        folding = "off, since the provider refused a folded request"
    lines = [
        f"Compactions: {session.counts.get('compactions', 0)}",
        f"Folding: {folding}",
        f"Folds: {len(folds)}, which take about {session.folded_tokens:,} tokens off each request",
    ]
    for fold in folds[-20:]:
        if frame := ctx.tree.get(fold.frame):
            lines.append(f"- {name(frame)}: {plural(len(fold.hidden), 'message')}")
    return "\n".join(lines)
