"""The agent goes in circles. `trail.py` says what counts as a repeat."""

from stackd.policy.model import Policy
from stackd.scoring.scale import POP, Score, ramp, remembered
from stackd.scoring.signals import Signals
from stackd.text import plural

_NEW = Score("stagnation", 0, "the last steps are new")


def score(signals: Signals, policy: Policy) -> Score:
    marks, recent = policy.heuristics.stagnation, signals.trail.recent
    repeats = recent.count(True)
    seen = _NEW
    if repeats:
        seen = _seen(repeats, len(recent), signals.trail.example, marks.repeats, marks.window)
    if not (signals.idle_turns or signals.failure_signals):
        return seen
    told = _told(signals.idle_turns, signals.failure_signals, marks.idle_turns)
    return told if told.value > seen.value else seen


@remembered
def _seen(repeats: int, steps: int, example: str, mark: int, window: int) -> Score:
    evidence = f"{repeats} of the last {steps} steps brought nothing new, such as: {example}"
    return Score("stagnation", ramp(repeats, mark, POP, full=window), evidence)


def _told(turns: int, failures: int, mark: int) -> Score:
    idle = ramp(turns, mark, POP, full=3 * mark)
    # Reported failures make idle turns look worse, and prove nothing by themselves.
    value = max(idle, min(idle + 10 * failures, POP - 1))
    evidence = f"{plural(turns, 'turn')} without progress, {plural(failures, 'failure')} reported"
    return Score("stagnation", value, evidence)
