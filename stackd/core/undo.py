"""Going back to before one of the user's messages, and forward again."""

from pydantic import BaseModel

from stackd.events.inbound import Todo, TurnUndone
from stackd.frames.frame import Frame
from stackd.session import layout, moves
from stackd.session.scene import Scene
from stackd.session.state import Ending, Focus, Goal

_UNDONE = Ending(outcome="stopped", reason="undone", summary="You undid a turn.")


class Point(BaseModel):
    tick: int
    active: str | None
    todos: list[Todo]
    goal: Goal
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


def remember_point(scene: Scene, message: str | None) -> None:
    shelf, me = scene.project.shelf, scene.session.id
    if shelf.get(f"{me}/undone"):
        shelf[f"{me}/undone"] = ""
    if message:
        shelf[f"{me}/point/{message}"] = _point(scene).model_dump_json()


def on_undo(scene: Scene, event: TurnUndone) -> None:
    shelf, session = scene.project.shelf, scene.session
    _redo(scene)
    stored = shelf.get(f"{session.id}/point/{event.message}") if event.message else None
    if not stored:
        return
    point, placed = Point.model_validate_json(stored), layout.load(scene)
    frames = [
        frame
        for frame in scene.tree.owned(session.id)
        if frame.history[-1].tick >= point.tick or _taken_since(frame, point.tick)
    ]
    undone = Undone(point=_point(scene), frames=frames, layout=placed)
    shelf[f"{session.id}/undone"] = undone.model_dump_json()

    for frame in frames:
        _rewind(scene, frame, point.tick)
    placed.folds = [fold for fold in placed.folds if fold.tick < point.tick]
    placed.notes = [note for note in placed.notes if note.tick < point.tick]
    _restore(scene, point, placed)


def _point(scene: Scene) -> Point:
    session = scene.session
    root = scene.tree.get(session.root or session.id)
    return Point(
        tick=scene.tick,
        active=session.active,
        todos=session.todos,
        goal=session.goal,
        calls={frame_id: focus.call for frame_id, focus in session.focus.items()},
        ending=session.ending,
        criteria=root.criteria if root and session.goal.text else None,
    )


def _taken_since(frame: Frame, tick: int) -> bool:
    return frame.taken is not None and frame.taken[0] >= tick


def _rewind(scene: Scene, frame: Frame, tick: int) -> None:
    if frame.taken and _taken_since(frame, tick):
        scene.tree.update(frame, session=frame.taken[1], taken=None)
    earlier = [move for move in frame.history if move.tick < tick]
    if frame.id == scene.session.root:
        moves.reopen(scene, frame)
    elif not earlier:
        moves.change(scene, frame, "invalidated", reason="Its turn was undone.", verified=False)
    elif earlier != frame.history:
        fields = {"results": "", "results_short": "", "reason": "", "verified": False}
        scene.tree.update(frame, status=earlier[-1].status, history=earlier, **fields)


def _redo(scene: Scene) -> None:
    key = f"{scene.session.id}/undone"
    if stored := scene.project.shelf.get(key):
        undone = Undone.model_validate_json(stored)
        for frame in undone.frames:
            now = scene.tree.get(frame.id)
            given_back = frame.taken and now and now.session == frame.taken[1]
            if now and (now.session == frame.session or given_back):
                scene.tree.update(now, **dict(frame))
        _restore(scene, undone.point, undone.layout)
        scene.session.ending = undone.point.ending or _UNDONE
        scene.project.shelf[key] = ""


def _restore(scene: Scene, point: Point, placed: layout.Layout) -> None:
    session = scene.session
    session.active, session.todos, session.goal = point.active, point.todos, point.goal
    session.focus = {frame_id: Focus(call=call) for frame_id, call in point.calls.items()}
    session.notes, session.folds_due, session.held = [], [], {}
    asked = point.ending and point.ending.outcome == "needs_you" and point.ending.binds
    session.ending, session.running = point.ending if asked else _UNDONE, False
    root = scene.tree.get(session.root)
    if root and (point.criteria or not point.goal.text):
        scene.tree.update(root, criteria=point.criteria or "")
    layout.save(scene, placed)
