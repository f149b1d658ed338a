"""A turn that is not at work after all: its host has gone, or waits for the person."""

from stackd.core import outcome
from stackd.core.situation import Verdict
from stackd.events.inbound import HostGone, QuestionChanged
from stackd.events.reasons import Reason
from stackd.session.event_context import EventContext
from stackd.session.state import Ending, Session
from stackd.text import clip

_QUESTION_KEPT = 20_000
GONE = "The host exited or was killed in the middle of the work, which is not shown to be done."
_WAITS = "The agent waits for your answer in its window."


def on_host_gone(ctx: EventContext, event: HostGone) -> None:
    session = ctx.session
    # Another process may have taken the session over since.
    if not session.running or session.lease != event.lease:
        return
    session.held = {}
    if session.parent:
        ctx.top.asking.pop(session.id, None)
        session.move("idle")
    else:
        outcome.conclude(ctx, Verdict(Reason.HOST_GONE, GONE))


def on_question(ctx: EventContext, event: QuestionChanged) -> None:
    if not event.text:
        ctx.top.asking.pop(ctx.session.id, None)
    elif ctx.top.running:
        ctx.top.asking[ctx.session.id] = clip(event.text, _QUESTION_KEPT)


def shown_ending(session: Session) -> Ending | None:
    """The session's outcome or, while its turn waits for the person, "needs you"."""
    if not session.asking:
        return session.ending
    question = "\n\n".join(session.asking.values())
    return Ending(reason=Reason.QUESTION_OPEN, summary=_WAITS, question=question)
