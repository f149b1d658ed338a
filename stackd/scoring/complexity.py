"""One frame holds several todos and edits in many files."""

from stackd.policy.model import Policy
from stackd.scoring.scale import PUSH, Score, ramp, remembered
from stackd.scoring.signals import Signals
from stackd.text import plural


def score(signals: Signals, policy: Policy) -> Score:
    marks = policy.heuristics.complexity
    return _score(signals.open_todos, signals.frame_files, marks.todos, marks.files)


@remembered
def _score(todos: int, files: int, todo_mark: int, file_mark: int) -> Score:
    low, high = sorted((ramp(todos, todo_mark, PUSH), ramp(files, file_mark, PUSH)))
    # Both must hold. Once they do, more of either raises the score.
    value = low if low < PUSH else (low + high) // 2
    evidence = f"{plural(todos, 'open todo')} and {plural(files, 'edited file')} in one frame"
    return Score("complexity", value, evidence)
