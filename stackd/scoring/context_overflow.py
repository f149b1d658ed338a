"""The conversation is about to outgrow the model's window."""

from stackd.policy.model import Policy
from stackd.scoring.scale import POP, ramp
from stackd.scoring.signals import Signals


def score(signals: Signals, policy: Policy) -> tuple[int, str]:
    if not signals.window:
        return 0, "the model's window is not known"
    share = signals.context / signals.window
    value = ramp(share, policy.heuristics.context_overflow.share, POP, full=1)
    return value, f"{signals.context:,} of {signals.window:,} tokens ({share:.0%})"
