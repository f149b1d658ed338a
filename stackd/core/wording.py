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
    """One line on why it was decided. For a heuristic that is its evidence, not its advice."""
    scored = decision.action in ("push", "pop") and decision.evidence
    return decision.evidence[0] if scored else decision.summary
