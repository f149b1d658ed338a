"""A decision in one line."""

from stackd.events.outbound import Decision
from stackd.text import one_line


def gist(decision: Decision) -> str:
    """What was decided, in the words that a policy case expects."""
    return f"{decision.action} {decision.reason} {'applied' if decision.applied else 'advice'}"


def line(decision: Decision, mark: str = " ") -> str:
    # A heuristic's summary is the same advice each time; its evidence says more.
    scored = decision.action in ("push", "pop") and decision.evidence
    summary = one_line(decision.evidence[0] if scored else decision.summary, 160)
    return f"{mark} step {decision.step:<4} {one_line(gist(decision)):<34} {summary}".rstrip()
