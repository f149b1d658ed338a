"""Going back to before one of the user's messages, and forward again."""

from pydantic import BaseModel

from stackd.events.inbound import Todo, TurnUndone
from stackd.events.reasons import Reason
from stackd.frames.frame import Frame
from stackd.session import layout, moves
from stackd.session.event_context import EventContext
from stackd.session.state import Ending, Focus, Goal, Session, Task

_UNDONE = Ending(reason=Reason.UNDONE, summary="You undid a turn.")


class Point(BaseModel):
    """A session's state just before one of the user's messages."""

    tick: int
    active: str | None
    todos: list[Todo]
    goal: Goal
    task: Task | None = None
    """None in a point that stackd 0.1 stored. The task then stays as it is."""
    calls: dict[str, str | None] = {}
    """Where each frame that was under way began, so that it can still be folded."""
    ending: Ending | None = None
    criteria: str | None = None
    """The root's, which a new request replaces."""


class Undone(BaseModel):
    """What a redo brings back."""

    point: Point
    frames: list[Frame]
    layout: layout.Layout


def remember_point(ctx: EventContext, message: str | None) -> None:
    shelf, me = ctx.project.shelf, ctx.session.id
    if shelf.get(f"{me}/undone"):
        shelf[f"{me}/undone"] = ""
    if message:
        shelf[f"{me}/point/{message}"] = point_now(ctx, ctx.session).model_dump_json()


def on_undo(ctx: EventContext, event: TurnUndone) -> None:
    shelf, session = ctx.project.shelf, ctx.session
    _redo(ctx)
    point, placed = point_before(ctx, session, event.message), layout.load(ctx)
    if point is None:
        return
    frames = [
        frame
        for frame in ctx.tree.owned(session.id)
        if frame.history[-1].tick >= point.tick or _taken_since(frame, point.tick)
    ]
    undone = Undone(point=point_now(ctx, session), frames=frames, layout=placed)
    shelf[f"{session.id}/undone"] = undone.model_dump_json()

    for frame in frames:
        _rewind(ctx, frame, point.tick)
    placed.folds = [fold for fold in placed.folds if fold.tick < point.tick]
    placed.notes = [note for note in placed.notes if note.tick < point.tick]
    _restore(ctx, point, placed)


def point_before(ctx: EventContext, session: Session, message: str | None) -> Point | None:
    stored = ctx.project.shelf.get(f"{session.id}/point/{message}") if message else None
    return Point.model_validate_json(stored) if stored else None


def point_now(ctx: EventContext, session: Session) -> Point:
    root = ctx.tree.get(session.root or session.id)
    return Point(
        tick=ctx.tick,
        active=session.active,
        todos=session.todos,
        goal=session.goal,
        task=session.task,
        calls={frame_id: focus.call for frame_id, focus in session.focus.items()},
        ending=session.ending,
        criteria=root.criteria if root and session.goal.text else None,
    )


def as_before(frame: Frame, tick: int) -> dict[str, object]:
    """The fields that put a frame back to its status before `tick`. It must be older than that."""
    earlier = [move for move in frame.history if move.tick < tick]
    if earlier == frame.history:
        return {}
    ended: dict[str, object] = {"results": "", "results_short": "", "reason": "", "proofs": []}
    return ended | {"status": earlier[-1].status, "history": earlier}


def _taken_since(frame: Frame, tick: int) -> bool:
    return frame.taken is not None and frame.taken[0] >= tick


def _rewind(ctx: EventContext, frame: Frame, tick: int) -> None:
    if frame.taken and _taken_since(frame, tick):
        ctx.tree.update(frame, session=frame.taken[1], taken=None)
    if frame.id == ctx.session.root:
        moves.reopen(ctx, frame)
    elif frame.history[0].tick >= tick:
        moves.change(ctx, frame, "invalidated", reason="Its turn was undone.", proofs=[])
    else:
        ctx.tree.update(frame, **as_before(frame, tick))


def _redo(ctx: EventContext) -> None:
    key = f"{ctx.session.id}/undone"
    if stored := ctx.project.shelf.get(key):
        undone = Undone.model_validate_json(stored)
        for frame in undone.frames:
            now = ctx.tree.get(frame.id)
            given_back = frame.taken and now and now.session == frame.taken[1]
            if now and (now.session == frame.session or given_back):
                ctx.tree.update(now, **dict(frame))
        _restore(ctx, undone.point, undone.layout)
        ctx.session.move("ended", undone.point.ending or _UNDONE)
        ctx.project.shelf[key] = ""


def _restore(ctx: EventContext, point: Point, placed: layout.Layout) -> None:
    session = ctx.session
    session.active, session.todos, session.goal = point.active, point.todos, point.goal
    session.focus = {frame_id: Focus(call=call) for frame_id, call in point.calls.items()}
    session.notes, session.folds_due, session.held = [], [], {}
    session.task = point.task or session.task
    before = point.ending
    asked = before and before.outcome == "needs_you" and before.reason is not Reason.QUESTION_OPEN
    session.move("ended", before if asked else _UNDONE)
    root = ctx.tree.get(session.root)
    if root and (point.criteria or not point.goal.text):
        ctx.tree.update(root, criteria=point.criteria or "")
    layout.save(ctx, placed)
