"""How outcomes and decisions are put to a person, in a toast, a view or a replay."""

from stackd.events.outbound import Decision

TITLES: dict[str, str] = {
    "needs_you": "Needs you",
    "stuck": "Stuck",
    "limit": "Limit reached",
    "error": "Error",
    "done": "Done",
    "stopped": "Stopped",
}


def gist(decision: Decision) -> str:
    """A heuristic's summary is the same advice each time; its evidence says more."""
    scored = decision.action in ("push", "pop") and decision.evidence
    return decision.evidence[0] if scored else decision.summary
