"""The one scale that every heuristic is scored on."""

from functools import lru_cache
from typing import NamedTuple

from stackd.policy.model import Heuristic

# The default thresholds. A heuristic reaches one exactly when its condition is first met.
PUSH = 70
POP = 80

# From one step to the next most signals stay as they are, and wording the evidence is the cost.
remembered = lru_cache(maxsize=256)


class Score(NamedTuple):
    name: Heuristic
    value: int
    evidence: str


def ramp(value: float, mark: float, score: int, full: float | None = None) -> int:
    """0 at nothing, `score` at `mark`, and 100 at `full` (by default, twice the mark)."""
    if value < mark:
        return min(score - 1, int(score * max(value, 0) / mark))
    span = (2 * mark if full is None else full) - mark
    if value - mark >= span:
        return 100
    return score + int((100 - score) * (value - mark) / span)
