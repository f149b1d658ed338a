"""Making, activating and ending a session's frames."""

from typing import Any

from stackd.frames.frame import FINISHED, MOVES, OPEN, Frame, Move, Status
from stackd.session.scene import Scene, digest
from stackd.session.state import LISTED, Focus, Usage, remember
from stackd.text import clip, one_line

_MOVES_KEPT = 40
_MAX_ARTIFACTS = 1000
# The frames below that go with a frame that ends in this way.
_DROPS: dict[Status, tuple[Status, ...]] = {"failed": OPEN, "invalidated": ("planned",)}


def root(scene: Scene) -> Frame:
    """The session's root frame. It is made here when there is none, as after an archive."""
    session, tree = scene.session, scene.tree
    frame = tree.get(session.root) or tree.get(session.id)
    if frame is None:
        frame = create(scene, None, "in_progress", id=session.id, kind="root", title="Session")
        name_root(scene, frame)
    elif frame.session != session.id:
        tree.update(frame, session=session.id, kind="root")
        reopen(scene, frame)
    if session.root != frame.id:
        session.root = frame.id
    return frame


def name_root(scene: Scene, frame: Frame) -> None:
    request = scene.session.goal.text or scene.session.title
    if request.strip():
        scene.tree.update(frame, title=one_line(request, 80), criteria=clip(request, 2000))


def active(scene: Scene) -> Frame:
    """The active frame or, if it has ended or another session has taken it, the next one up."""
    session, tree = scene.session, scene.tree
    frame = recorded = tree.get(session.active)
    while frame and (frame.session != session.id or frame.status != "in_progress"):
        frame = tree.get(frame.parent)
    frame = frame or root(scene)
    if frame is not recorded:
        session.active = frame.id
    return frame


def own(scene: Scene) -> Frame:
    """The frame that the agent takes itself to be in: never an automatic one."""
    frame = active(scene)
    return scene.tree[frame.parent] if frame.kind == "automatic" and frame.parent else frame


def focus(scene: Scene, frame: Frame | None = None) -> Focus:
    """`frame` is the agent's own, if the caller has it at hand."""
    focuses, frame_id = scene.session.focus, (frame or own(scene)).id
    if frame_id not in focuses:
        focuses[frame_id] = Focus()
    return focuses[frame_id]


def create(scene: Scene, parent: Frame | None, status: Status, **fields: Any) -> Frame:
    # From the event alone, so that a replay of one session makes the same ids.
    frame_id = fields.pop("id", None) or "f_" + digest(f"{scene.event.id} {fields['title']}", 3)
    while frame_id in scene.tree:
        frame_id = "f_" + digest(frame_id + scene.event.id, 4)
    frame = Frame(
        id=frame_id,
        parent=parent.id if parent else None,
        session=scene.session.id,
        status=status,
        created_at=scene.at,
        updated_at=scene.at,
        history=[Move(scene.tick, scene.at, status)],
        **fields,
    )
    scene.project.meta.touched = frame.id
    return scene.tree.add(frame)


def change(scene: Scene, frame: Frame, status: Status | None = None, **fields: object) -> None:
    if status:
        first, *later = [*frame.history, Move(scene.tick, scene.at, status)]
        fields |= {"status": status, "history": [first, *later[-_MOVES_KEPT:]]}
    scene.tree.update(frame, updated_at=scene.at, **fields)
    scene.project.meta.touched = frame.id


def add_artifacts(scene: Scene, frame: Frame, paths: list[str]) -> None:
    artifacts = list(dict.fromkeys([*frame.artifacts, *paths]))[:_MAX_ARTIFACTS]
    if len(artifacts) > len(frame.artifacts):
        change(scene, frame, artifacts=artifacts)


def reopen(scene: Scene, frame: Frame) -> None:
    """A root lasts as long as its session, so it alone comes back from any status."""
    is_root = frame.kind in ("root", "subagent")
    if frame.status != "in_progress" and (is_root or "in_progress" in MOVES[frame.status]):
        change(scene, frame, status="in_progress", reason="", proofs=[])


def reopen_completed(scene: Scene, frame: Frame) -> None:
    """Make a completed frame the active one again, with the completed frames above it."""
    for each in (frame, *scene.tree.ancestors(frame)):
        if each.kind == "task" and each.status == "completed" and each.session == frame.session:
            change(scene, each, status="planned", proofs=[])
    enter(scene, frame)


def enter(scene: Scene, frame: Frame, call: str | None = None) -> None:
    """Make a frame the active one, and start it and the frames above it."""
    book(scene)
    end_automatic(scene, "invalidated", "The agent moved to another frame.")
    session = scene.session
    path = [f for f in (frame, *scene.tree.ancestors(frame)) if f.session == session.id]
    for step in reversed(path):
        reopen(scene, step)
    session.focus = {f.id: session.focus.get(f.id) or Focus(call=call) for f in path}
    session.active = scene.project.meta.touched = frame.id


def end_automatic(scene: Scene, status: Status, why: str) -> None:
    frame = active(scene)
    if frame.kind == "automatic":
        book(scene)
        change(scene, frame, status=status, reason=why)
        # Or the same failures would push again in the next frame.
        scene.session.trail.failures = 0
        active(scene)


def end(scene: Scene, frame: Frame, status: Status, **fields: object) -> list[Frame]:
    """End a frame, and return the frames below it that are dropped with it."""
    session = scene.session
    book(scene)
    if frame.id in session.focus or frame is own(scene):
        end_automatic(scene, "failed" if status == "blocked" else status, "Its parent ended.")
    below = [f for _, f in scene.tree.walk(frame) if f is not frame and f.session == session.id]
    dropped = [f for f in below if f.status in _DROPS.get(status, ())]
    for child in dropped:
        change(scene, child, status="invalidated", reason=f"A frame above it was {status}.")
        enter_in_goal(scene, child)
    change(scene, frame, status=status, **fields)
    enter_in_goal(scene, frame)
    if frame.id in session.focus and frame.id != session.root:
        session.active = frame.parent
    now = active(scene)
    path = {f.id for f in (now, *scene.tree.ancestors(now))}
    session.focus = {key: value for key, value in session.focus.items() if key in path}
    scene.project.meta.touched = now.id
    return dropped


def finished_item(scene: Scene) -> bool:
    """Count a completed frame or todo, and say whether it had work in it.

    Any work is progress. But where the task has changed things, reading makes up for nothing.
    """
    session, goal, progress = scene.session, scene.session.goal, scene.session.progress
    had_work = goal.wrote or (progress.worked and session.wrote_tick <= session.task.tick)
    goal.finished += had_work
    progress.finished |= progress.worked
    progress.worked = goal.wrote = False
    return had_work


def book(scene: Scene) -> None:
    """Put the usage so far on the active frame."""
    used = scene.session.unbooked
    frame = scene.tree.get(scene.session.active)
    if frame and used != Usage():
        steps, tokens = frame.steps + used.steps, frame.tokens + used.tokens
        scene.tree.update(frame, steps=steps, tokens=tokens, cost=frame.cost + used.cost)
        scene.session.unbooked = Usage()


def enter_in_goal(scene: Scene, frame: Frame) -> None:
    goal = scene.session.goal
    if frame.status not in FINISHED or frame.kind == "automatic":
        return
    if frame.status == "failed":
        scene.session.progress.worked = goal.wrote = False
        goal.failed = dict([*goal.failed.items(), (frame.id, scene.tick)][-LISTED:])
    elif frame.status == "invalidated":
        goal.drop(frame.title)
    elif frame.kind == "task":
        if frame.unverified:
            remember(goal.unverified, one_line(frame.title, 80), LISTED)
        if finished_item(scene):
            failed = goal.failed.items()
            goal.failed = {k: t for k, t in failed if not _makes_up(scene, frame, k, t)}
        elif frame.proofs:
            goal.failed.pop(frame.id, None)
    else:
        goal.failed.pop(frame.id, None)


def _makes_up(scene: Scene, completed: Frame, failed_id: str, failed_tick: int) -> bool:
    """A second try at the frame, a frame planned after it failed, or a frame above it."""
    failed = scene.tree.get(failed_id)
    if failed is None or failed is completed or completed.history[0].tick > failed_tick:
        return True
    return any(above is completed for above in scene.tree.ancestors(failed))
