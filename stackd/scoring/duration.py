"""A frame has run for longer than nearly all successful tasks do."""

from stackd.policy.model import Policy
from stackd.scoring.scale import PUSH, Score, ramp, remembered
from stackd.scoring.signals import Signals
from stackd.text import plural


def score(signals: Signals, policy: Policy) -> Score:
    return _score(signals.frame_steps, policy.heuristics.duration.steps)


@remembered
def _score(steps: int, mark: int) -> Score:
    return Score("duration", ramp(steps, mark, PUSH), f"{plural(steps, 'step')} in this frame")
