"""Counting what a user's message has cost, against the limits."""

from stackd.events.inbound import CheckFinished, Event, StepFinished
from stackd.policy.model import Limits
from stackd.session.state import Session, Spent

# A longer silence is a sleeping laptop, a clock that jumped or a prompt left open, not work.
_LONGEST_GAP_MS = 10 * 60 * 1000
# A tool's duration includes any question or permission prompt that it showed.
_LONGEST_COMMAND_MS = 60 * 60 * 1000


def count_time(session: Session, event: Event) -> None:
    if session.running and session.updated_at and event.type != "host.gone":
        measured = event.duration_ms if isinstance(event, CheckFinished) else 0
        if isinstance(event, StepFinished) and event.tool == "bash":
            measured = min(event.duration_ms, _LONGEST_COMMAND_MS)
        gap = min(event.at - session.updated_at, max(_LONGEST_GAP_MS, measured))
        session.spent.milliseconds += max(0, gap)
    session.updated_at = event.at


def reached(spent: Spent, limits: Limits) -> str | None:
    """Continuations are not tested here: the last allowed round may run to its end."""
    if spent.milliseconds >= limits.minutes * 60_000:
        return f"The limit of {limits.minutes:g} minutes is reached (limits.minutes)."
    if spent.tokens >= limits.tokens:
        return f"The limit of {limits.tokens:,} tokens is reached (limits.tokens)."
    if spent.cost >= limits.cost:
        return f"The cost limit of ${limits.cost:g} is reached (limits.cost)."
    return None
