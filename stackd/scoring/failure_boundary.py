"""A failure that persists is a task of its own."""

from stackd.policy.model import Policy
from stackd.scoring.scale import PUSH, ramp
from stackd.scoring.signals import Signals
from stackd.text import plural


def score(signals: Signals, policy: Policy) -> tuple[int, str]:
    value = ramp(signals.failures, policy.heuristics.failure_boundary.failures, PUSH)
    return value, f"{plural(signals.failures, 'command')} failed in a row"
