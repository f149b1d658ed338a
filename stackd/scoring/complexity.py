"""One frame holds several todos and edits in many files."""

from stackd.policy.model import Policy
from stackd.scoring.scale import PUSH, ramp
from stackd.scoring.signals import Signals
from stackd.text import plural


def score(signals: Signals, policy: Policy) -> tuple[int, str]:
    marks = policy.heuristics.complexity
    todos = ramp(signals.open_todos, marks.todos, PUSH)
    files = ramp(signals.frame_files, marks.files, PUSH)
    # Both must hold. Once they do, more of either raises the score.
    value = min(todos, files) if min(todos, files) < PUSH else (todos + files) // 2
    return value, (
        f"{plural(signals.open_todos, 'open todo')} and "
        f"{plural(signals.frame_files, 'edited file')} in one frame"
    )
