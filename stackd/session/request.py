"""The user's request in full, which the agent is given again after a compaction."""

from stackd.session.event_context import EventContext
from stackd.text import clip, one_line

MOST = 20_000
_LEAST = 4000


def key(session: str, tick: int) -> str:
    return f"{session}/request/{tick}"


def keep(ctx: EventContext, text: str) -> None:
    ctx.project.shelf[key(ctx.session.id, ctx.tick)] = clip(text, MOST)


def of_task(ctx: EventContext) -> str:
    session = ctx.session
    return ctx.project.shelf.get(key(session.id, session.task.tick), session.goal.text)


def reminder(ctx: EventContext, context: str) -> str:
    """The user's request and checks, less what the frame context in `context` already says."""
    session, task = ctx.session, ctx.session.task
    latest = ctx.project.shelf.get(key(session.id, session.goal.tick), session.goal.text)
    active = task.state == "active"
    # In a small window, a long request would bring on the next compaction.
    room = max(_LEAST, session.window // 2) if session.window else MOST
    parts = [
        f"The user's request was:\n{clip(text, room)}"
        for text in dict.fromkeys([of_task(ctx) if active else latest, latest])
        if text not in context
    ]
    if active and task.given:
        shown = ", ".join(f"`{one_line(command, 200)}`" for command in task.given[:10])
        parts.append(f"It is done when this passes: {shown}")
    return "\n\n".join(parts)
