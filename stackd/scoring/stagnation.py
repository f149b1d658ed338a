"""The agent goes in circles. `trail.py` says what counts as a repeat."""

from stackd.policy.model import Policy
from stackd.scoring.scale import POP, ramp
from stackd.scoring.signals import Signals
from stackd.text import plural


def score(signals: Signals, policy: Policy) -> tuple[int, str]:
    marks, trail = policy.heuristics.stagnation, signals.trail
    repeats = trail.recent.count(True)
    circling = ramp(repeats, marks.repeats, POP, full=marks.window)
    # Reported failures make idle turns look worse, and prove nothing by themselves.
    idle = ramp(signals.idle_turns, marks.idle_turns, POP, full=3 * marks.idle_turns)
    claimed = max(idle, min(idle + 10 * signals.failure_signals, POP - 1))
    if claimed > circling:
        return claimed, (
            f"{plural(signals.idle_turns, 'turn')} without progress, "
            f"{plural(signals.failure_signals, 'failure')} reported"
        )
    if not repeats:
        return 0, "the last steps are new"
    return circling, (
        f"{repeats} of the last {plural(len(trail.recent), 'step')} brought nothing new, "
        f"such as: {trail.example}"
    )
