"""A frame has run for longer than nearly all successful tasks do."""

from stackd.policy.model import Policy
from stackd.scoring.scale import PUSH, ramp
from stackd.scoring.signals import Signals
from stackd.text import plural


def score(signals: Signals, policy: Policy) -> tuple[int, str]:
    value = ramp(signals.frame_steps, policy.heuristics.duration.steps, PUSH)
    return value, f"{plural(signals.frame_steps, 'step')} in this frame"
