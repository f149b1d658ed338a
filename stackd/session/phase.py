"""The phases of a session, and the moves between them. `Session.move` makes every change."""

from typing import Literal

Phase = Literal["idle", "working", "checking", "waiting", "paused", "halted", "ended"]

MOVES: dict[Phase, tuple[Phase, ...]] = {
    # No turn runs, and the last one has no outcome.
    "idle": ("working", "halted", "ended"),
    "working": ("checking", "waiting", "idle", "paused", "halted", "ended"),
    # The host is carrying out a check, or a wait.
    "checking": ("working", "waiting", "idle", "paused", "halted", "ended"),
    "waiting": ("working", "checking", "idle", "paused", "halted", "ended"),
    # The turn ended during a pause.
    "paused": ("working", "halted", "ended"),
    # stackd ended the turn itself, and ends any further step until the user writes.
    "halted": ("working", "ended"),
    # The turn has its outcome.
    "ended": ("working", "halted"),
}
RUNNING: tuple[Phase, ...] = ("working", "checking", "waiting")
WITH_OUTCOME: tuple[Phase, ...] = ("paused", "halted", "ended")
