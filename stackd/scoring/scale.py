"""The one scale that every heuristic is scored on."""

# The default thresholds. A heuristic scores its own exactly when its condition is first met.
PUSH = 70
POP = 80


def ramp(value: float, mark: float, score: int, full: float | None = None) -> int:
    """0 at nothing, `score` at `mark`, and 100 at `full` (by default, twice the mark)."""
    if value < mark:
        return min(score - 1, int(score * max(value, 0) / mark))
    span = (2 * mark if full is None else full) - mark
    if value - mark >= span:
        return 100
    return score + int((100 - score) * (value - mark) / span)
