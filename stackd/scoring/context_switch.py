"""The user's message starts another task."""

from stackd.policy.model import Policy
from stackd.scoring.scale import PUSH, Score, ramp
from stackd.scoring.signals import Signals

_NO_MESSAGE = Score("context_switch", 0, "no new message to compare with the task")


def score(signals: Signals, policy: Policy) -> Score:
    if signals.switch is None:
        return _NO_MESSAGE
    value = ramp(signals.switch, policy.heuristics.context_switch.confidence, PUSH, full=1)
    reading = "a different task" if value >= PUSH else "the same task"
    return Score("context_switch", value, f"the message reads as {reading} ({signals.switch:.2f})")
