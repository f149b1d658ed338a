"""The agent goes in circles. `trail.py` says what counts as a repeat."""

from stackd.policy.model import Policy
from stackd.scoring.scale import POP, Score, ramp
from stackd.scoring.signals import Signals
from stackd.text import plural

_NO_REPEATS = Score("stagnation", 0, "the last steps are new")
# A tight loop is certain sooner than scattered repeats are. With the default of seven repeats,
# five of one failure are enough, and so are six in a row.
_SAME_FAILURE = 1.4
_IN_A_ROW = 1.2


def score(signals: Signals, policy: Policy) -> Score:
    marks, trail = policy.heuristics.stagnation, signals.trail
    seen = _NO_REPEATS
    if repeats := trail.recent.count(True):
        in_a_row = min(trail.unbroken, repeats)
        count = max(repeats, int(_SAME_FAILURE * trail.same_failure), int(_IN_A_ROW * in_a_row))
        steps = len(trail.recent)
        evidence = f"{repeats} of the last {steps} steps brought nothing new, such as: "
        value = ramp(count, marks.repeats, POP, full=marks.window)
        seen = Score("stagnation", value, evidence + trail.example)
    if not (signals.idle_turns or signals.failure_signals):
        return seen
    reported = _reported(signals.idle_turns, signals.failure_signals, marks.idle_turns)
    return reported if reported.value > seen.value else seen


def _reported(turns: int, failures: int, mark: int) -> Score:
    """The score of what the agent itself told `stack_should_pop`."""
    idle = ramp(turns, mark, POP, full=3 * mark)
    # Reported failures make idle turns look worse, and prove nothing by themselves.
    value = max(idle, min(idle + 10 * failures, POP - 1))
    evidence = f"{plural(turns, 'turn')} without progress, {plural(failures, 'failure')} reported"
    return Score("stagnation", value, evidence)
