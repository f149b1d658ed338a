"""The user's request in full, which the agent is given again after a compaction."""

from stackd.session.scene import Scene
from stackd.text import clip, one_line

MOST = 20_000
_LEAST = 4000


def key(session: str, tick: int) -> str:
    return f"{session}/request/{tick}"


def keep(scene: Scene, text: str) -> None:
    scene.project.shelf[key(scene.session.id, scene.tick)] = clip(text, MOST)


def of_task(scene: Scene) -> str:
    session = scene.session
    return scene.project.shelf.get(key(session.id, session.task.tick), session.goal.text)


def reminder(scene: Scene, context: str) -> str:
    """What `context`, the frame context, leaves out of the task and of a later request."""
    session, task = scene.session, scene.session.task
    latest = scene.project.shelf.get(key(session.id, session.goal.tick), session.goal.text)
    active = task.state == "active"
    # In a small window, a long request would bring on the next compaction.
    room = max(_LEAST, session.window // 2) if session.window else MOST
    parts = [
        f"The user's request was:\n{clip(text, room)}"
        for text in dict.fromkeys([of_task(scene) if active else latest, latest])
        if text not in context
    ]
    if active and task.given:
        shown = ", ".join(f"`{one_line(command, 200)}`" for command in task.given[:10])
        parts.append(f"It is done when this passes: {shown}")
    return "\n\n".join(parts)
