"""Frames that come from the Stack plugin's files, or go when the mirror is deleted."""

from pydantic import ValidationError

from stackd.events.inbound import FramesImported
from stackd.events.outbound import Notice, Reply
from stackd.frames.frame import OPEN, Frame
from stackd.frames.legacy import from_legacy
from stackd.frames.tree import MAX_DEPTH, MAX_FRAMES
from stackd.session.project import Project
from stackd.text import plural


def on_import(project: Project, event: FramesImported, reply: Reply) -> None:
    tree, unreadable = project.tree, 0
    arriving: dict[str, Frame] = {}
    for data in event.frames[: max(0, MAX_FRAMES - len(tree))]:
        try:
            frame = from_legacy(data)
        except ValidationError:
            unreadable += 1
            continue
        if frame.id not in tree:
            arriving[frame.id] = frame
    for frame in arriving.values():
        if _has_no_root(frame, arriving, project):
            frame.parent, frame.kind = None, "root"
    for frame in sorted(arriving.values(), key=lambda frame: frame.created_at):
        tree.add(frame)
    if unreadable:
        text = f"{plural(unreadable, 'old frame')} could not be read."
        reply.notices.append(Notice(level="warning", text=text))


def on_archive(project: Project) -> None:
    """Delete every frame. Limits and checks are kept in the sessions, and stay as they are."""
    tree = project.tree
    for owner in {f.session for f in tree if f.session and f.status in OPEN}:
        session = project.sessions.get(owner)
        # Its open frames count as dropped, or the agent would be called done without them.
        if session and session.running and not session.goal.suspended:
            for frame in tree.open_tasks(owner):
                session.goal.drop(frame.title)
            project.sessions[owner] = session
    tree.clear()
    project.meta.touched = None


def _has_no_root(frame: Frame, arriving: dict[str, Frame], project: Project) -> bool:
    """Whether its parents go round in a circle, or nest past the limit."""
    for _ in range(MAX_DEPTH + 1):
        parent = arriving.get(frame.parent or "") or project.tree.get(frame.parent)
        if parent is None:
            return False
        frame = parent
    return True
