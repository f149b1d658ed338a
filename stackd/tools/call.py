"""What every tool needs: refusing a call, waiting on the host, and finding a frame."""

from stackd.events.inbound import ToolCalled
from stackd.events.outbound import AskPermission, RunCheck, Wait
from stackd.frames.drawing import name
from stackd.frames.frame import Frame
from stackd.session import moves
from stackd.session.event_context import EventContext
from stackd.text import one_line

MAX_RESULT = 32_000
"""Characters in a tool's result. A host cuts a much longer one without a word."""


class Refused(Exception):
    """Raised before anything has changed. The text tells the agent what to do next."""


class NeedsHost(Exception):
    """Raised before anything has changed. The call runs again when the host has answered."""

    def __init__(self, order: RunCheck | AskPermission | Wait) -> None:
        self.order = order


def event(ctx: EventContext) -> ToolCalled:
    assert isinstance(ctx.event, ToolCalled)
    return ctx.event


def find(ctx: EventContext, wanted: str) -> Frame:
    """By id, or by a title that is unique in the session. With neither, the agent's own frame."""
    if not wanted:
        return moves.own(ctx)
    frame = ctx.tree.get(wanted)
    if frame and frame.session == ctx.session.id:
        return frame
    owned = ctx.tree.owned(ctx.session.id)
    if frame := next((copy for copy in owned if wanted in copy.aliases), frame):
        return frame
    title = wanted.casefold()
    named = [f for f in owned if title in (f.title.casefold(), one_line(f.title).casefold())]
    named = [frame for frame in named if frame.kind != "root"] or named
    if len(named) == 1:
        return named[0]
    if named:
        ids = ", ".join(f"{frame.id} ({frame.status})" for frame in named[:10])
        raise Refused(f'Several frames are titled "{one_line(wanted)}": {ids}. Use an id.')
    raise Refused(f'There is no frame "{one_line(wanted)}". stack_status lists the ids.')


def find_own(ctx: EventContext, wanted: str) -> Frame:
    frame = find(ctx, wanted)
    if frame.session != ctx.session.id:
        raise Refused(
            f"{name(frame)} is not this session's. Take it over with stack_frame_activate first."
        )
    return frame
