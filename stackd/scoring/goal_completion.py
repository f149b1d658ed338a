"""The frame's check passes and nothing in it is open."""

from stackd.policy.model import Policy
from stackd.scoring.scale import POP
from stackd.scoring.signals import Signals
from stackd.text import plural

# Words predict success no better than chance, so no number of claims reaches the threshold.
_CLAIMS_AT_MOST = 60


def score(signals: Signals, policy: Policy) -> tuple[int, str]:
    claims = max(0, signals.success_signals - signals.failure_signals)
    still_open = signals.open_children + signals.open_todos
    if signals.check is False:
        return 0, "the check has not passed on the current files"
    if still_open:
        return 40 if signals.check else 0, f"{plural(still_open, 'item')} still open"
    if signals.check:
        return min(100, POP + 10 + 5 * claims), "the check passes and nothing is open"
    value = min(_CLAIMS_AT_MOST, 20 * claims)
    return value, f"no check to prove it; {plural(signals.success_signals, 'sign')} of success"
