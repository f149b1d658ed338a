"""The conversation is about to outgrow the model's window."""

from stackd.policy.model import Policy
from stackd.scoring.scale import POP, Score, ramp, remembered
from stackd.scoring.signals import Signals


def score(signals: Signals, policy: Policy) -> Score:
    return _score(signals.context, signals.window, policy.heuristics.context_overflow.share)


@remembered
def _score(context: int, window: int, mark: float) -> Score:
    if not window:
        return Score("context_overflow", 0, "the model's window is not known")
    evidence = f"{context:,} of {window:,} tokens ({context / window:.0%})"
    return Score("context_overflow", ramp(context / window, mark, POP, full=1), evidence)
