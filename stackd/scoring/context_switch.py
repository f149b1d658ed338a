"""The user's message starts another task."""

from stackd.policy.model import Policy
from stackd.scoring.scale import PUSH, ramp
from stackd.scoring.signals import Signals


def score(signals: Signals, policy: Policy) -> tuple[int, str]:
    if signals.switch is None:
        return 0, "no new message to compare with the task"
    value = ramp(signals.switch, policy.heuristics.context_switch.confidence, PUSH, full=1)
    reading = "a different task" if value >= PUSH else "the same task"
    return value, f"the message reads as {reading} ({signals.switch:.2f})"
