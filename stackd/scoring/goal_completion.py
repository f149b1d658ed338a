"""The frame's check passes and nothing in it is open."""

from stackd.policy.model import Policy
from stackd.scoring.scale import POP, Score, remembered
from stackd.scoring.signals import Signals
from stackd.text import plural

# The agent's claims of success predict nothing, so they alone never reach the threshold.
_CLAIMS_AT_MOST = 60


def score(signals: Signals, policy: Policy) -> Score:
    claims = max(0, signals.success_signals - signals.failure_signals)
    return _score(signals.check, signals.open_children + signals.open_todos, claims)


@remembered
def _score(check: bool | None, still_open: int, claims: int) -> Score:
    if check is False:
        value, evidence = 0, "the check has not passed on the current files"
    elif still_open:
        value, evidence = 40 if check else 0, f"{plural(still_open, 'item')} still open"
    elif check:
        value, evidence = min(100, POP + 10 + 5 * claims), "the check passes and nothing is open"
    else:
        value = min(_CLAIMS_AT_MOST, 20 * claims)
        evidence = f"no check to prove it; {plural(claims, 'sign')} of success"
    return Score("goal_completion", value, evidence)
