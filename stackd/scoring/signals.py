"""Everything that a heuristic may look at."""

from dataclasses import dataclass, field

from stackd.scoring.trail import Trail


@dataclass(slots=True)
class Signals:
    failures: int = 0
    """Commands that have failed in a row."""
    trail: Trail = field(default_factory=Trail)
    frame_steps: int = 0
    frame_files: int = 0
    """Files edited in the frame."""
    open_todos: int = 0
    switch: float | None = None
    """How surely the user's message starts another task, from 0 to 1."""
    check: bool | None = None
    """Whether the frame's check passes on the current files; None without a check."""
    open_children: int = 0
    context: int = 0
    window: int = 0
    # The agent's own claims, from `stack_should_pop`.
    success_signals: int = 0
    failure_signals: int = 0
    idle_turns: int = 0
