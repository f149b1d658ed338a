"""What is still open in a session, and what should be done next."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stackd.events.inbound import Todo
from stackd.frames.frame import Frame
from stackd.session import moves
from stackd.session.event_context import EventContext


@dataclass(frozen=True)
class Work:
    frames: Sequence[Frame] = field(default_factory=list)
    """Open frames that are not held up by a blocked one."""
    todos: list[Todo] = field(default_factory=list)
    blocked: list[Frame] = field(default_factory=list)
    set_aside: bool = False
    """There is earlier work, which the user's last message has suspended."""
    held_up: set[str] = field(default_factory=set)
    """The frames above and below a blocked one."""

    @property
    def open(self) -> bool:
        return bool(self.frames or self.todos)


def blocked_in_goal(ctx: EventContext) -> list[Frame]:
    since = ctx.session.goal.tick
    return [f for f in ctx.tree.blocked(ctx.session.id) if f.history[-1].tick >= since]


def survey(ctx: EventContext) -> Work:
    """The session's open and blocked frames, and its open todos."""
    session, tree = ctx.session, ctx.tree
    blocked = blocked_in_goal(ctx)
    if session.goal.suspended:
        earlier = session.open_todos or tree.open_tasks(session.id)
        return Work(blocked=blocked, set_aside=bool(earlier))
    if any(frame.id == session.root for frame in blocked):
        return Work(blocked=blocked)
    held_up = {above.id for frame in blocked for above in tree.ancestors(frame)}
    held_up |= {below.id for frame in tree.blocked(session.id) for _, below in tree.walk(frame)}
    frames = tree.open_tasks(session.id)
    if held_up:
        frames = [frame for frame in frames if frame.id not in held_up]
    return Work(frames, session.open_todos, blocked, held_up=held_up)


def next_frame(ctx: EventContext, work: Work) -> Frame | None:
    """The first open leaf, looking below the active frame before anywhere else."""
    if not work.frames:
        return None

    def available(frame: Frame) -> bool:
        mine = frame.session == ctx.session.id
        return mine and frame.open_task and frame.id not in work.held_up

    def first_child(parent: Frame) -> Frame | None:
        return next(filter(available, ctx.tree.open_children(parent)), None)

    frame = moves.own(ctx)
    if not available(frame):
        frame = first_child(frame) or work.frames[0]
    while child := first_child(frame):
        frame = child
    return frame
