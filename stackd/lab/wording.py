"""Writing a decision as one line of text."""

from stackd.core.wording import gist
from stackd.events.outbound import Decision
from stackd.text import one_line


def verdict(decision: Decision) -> str:
    """What was decided, in the words that a policy case expects."""
    return f"{decision.action} {decision.reason} {'applied' if decision.applied else 'advice'}"


def line(decision: Decision, mark: str = " ") -> str:
    summary = one_line(gist(decision), 160)
    return f"{mark} step {decision.step:<4} {one_line(verdict(decision)):<34} {summary}".rstrip()
