"""Several commands in a row have failed, so the fix deserves a frame of its own."""

from stackd.policy.model import Policy
from stackd.scoring.scale import PUSH, Score, ramp, remembered
from stackd.scoring.signals import Signals
from stackd.text import plural


def score(signals: Signals, policy: Policy) -> Score:
    return _score(signals.failures, policy.heuristics.failure_boundary.failures)


@remembered
def _score(failures: int, mark: int) -> Score:
    evidence = f"{plural(failures, 'command')} failed in a row"
    return Score("failure_boundary", ramp(failures, mark, PUSH), evidence)
