"""A fork of a session gets a copy of its task, checks, todos and frames."""

from stackd.core import findings, undo
from stackd.frames.frame import Frame
from stackd.frames.tree import MAX_FRAMES
from stackd.session import request
from stackd.session.event_context import EventContext, digest
from stackd.session.state import Session

_ALIASES_KEPT = 8


def copy(ctx: EventContext, origin_id: str, message: str | None) -> None:
    """Make a new session what its origin was before `message`, or is now."""
    session, shelf = ctx.session, ctx.project.shelf
    origin = ctx.project.sessions.get(origin_id)
    if origin is None or origin is session or origin.parent or session.goal.text or session.root:
        return
    point = undo.point_before(ctx, origin, message) or undo.point_now(ctx, origin)
    point = point.model_copy(deep=True)
    session.goal, session.todos = point.goal, point.todos
    session.task = point.task or origin.task.model_copy(deep=True)
    session.settings, session.consult = dict(origin.settings), origin.consult
    session.env_check, session.last_words = origin.env_check, origin.last_words
    session.paused, session.paused_tick = origin.paused, origin.paused_tick
    session.files, session.wrote_tick = origin.files, origin.wrote_tick
    session.checks, session.stale_tick = dict(origin.checks), ctx.tick
    session.lost, session.damaged = origin.lost, origin.damaged
    if point.ending:
        session.move("ended", point.ending)

    ids = _copy_frames(ctx, origin, point.tick)
    session.root, session.active = ids.get(origin.root or ""), ids.get(point.active or "")
    session.goal.failed = {ids[old]: tick for old, tick in point.goal.failed.items() if old in ids}
    if (root := ctx.tree.get(session.root)) and point.criteria:
        ctx.tree.update(root, criteria=point.criteria)
    keys = [request.key(session.id, each.tick) for each in (session.goal, session.task)]
    for key in (*keys, findings.changes_key(session)):
        if kept := shelf.get(origin.id + key.removeprefix(session.id)):
            shelf[key] = kept


def _copy_frames(ctx: EventContext, origin: Session, before: int) -> dict[str, str]:
    """The id of each frame's copy, by the id of the original."""
    me = ctx.session.id
    frames = [
        frame
        for frame in ctx.tree.owned(origin.id)
        if frame.kind != "automatic" and frame.history[0].tick < before
    ]
    if me in ctx.tree or len(ctx.tree) + len(frames) > MAX_FRAMES:
        ctx.session.lost = True
        return {}
    ids = {f.id: me if f.id == origin.root else "f_" + digest(f"{me} {f.id}", 5) for f in frames}
    for frame in frames:
        ctx.tree.add(_copy(frame, ids, me, before))
    return ids


def _copy(frame: Frame, ids: dict[str, str], owner: str, before: int) -> Frame:
    # A frame that was taken over from another tree goes below the fork's root.
    parent = None if ids[frame.id] == owner else ids.get(frame.parent or "", owner)
    own = {"id": ids[frame.id], "parent": parent, "session": owner, "taken": None}
    unspent = {"steps": 0, "tokens": 0, "cost": 0, "folded_tokens": 0}
    aliases = {"aliases": [*frame.aliases, frame.id][-_ALIASES_KEPT:]}
    return frame.model_copy(update=own | unspent | aliases | undo.as_before(frame, before))
