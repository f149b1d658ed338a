"""One task, and the moves that its status may make."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

Status = Literal["planned", "in_progress", "completed", "failed", "blocked", "invalidated"]

MOVES: dict[Status, tuple[Status, ...]] = {
    "planned": ("in_progress", "invalidated"),
    "in_progress": ("completed", "failed", "blocked", "invalidated"),
    "blocked": ("in_progress", "completed", "failed", "invalidated"),
    "failed": ("in_progress",),
    "completed": (),
    "invalidated": (),
}
OPEN: tuple[Status, ...] = ("planned", "in_progress")
FINISHED: tuple[Status, ...] = ("completed", "failed", "invalidated")


class Move(NamedTuple):
    tick: int
    """The project's event count. Undo goes by this, because clocks jump."""
    at: int
    status: Status


class Frame(BaseModel):
    id: str
    parent: str | None = None
    session: str | None = None
    """Its owner. An imported frame has none until a session activates it."""
    taken: tuple[int, str | None] | None = None
    """The tick of its last takeover, and its owner before that."""
    kind: Literal["root", "task", "automatic", "subagent"] = "task"
    order: int = 0
    status: Status
    title: str
    criteria: str = ""
    criteria_short: str = ""
    check: str = ""
    verified: bool = False
    """It completed on a passing check, not on the agent's word."""
    results: str = ""
    results_short: str = ""
    checkpoint: str = ""
    reason: str = ""
    """Why it is invalidated, or why stackd blocked it."""
    artifacts: list[str] = []
    decisions: list[str] = []
    created_at: int = 0
    updated_at: int = 0
    history: list[Move] = []
    steps: int = 0
    """Steps, tokens and cost are the frame's own, without its children's."""
    tokens: int = 0
    cost: float = 0
    folded_tokens: int = 0

    @property
    def summary(self) -> str:
        return self.results_short or self.results or self.reason or self.checkpoint

    @property
    def open_task(self) -> bool:
        return self.kind == "task" and self.status in OPEN

    @property
    def unverified(self) -> bool:
        return self.kind == "task" and self.status == "completed" and not self.verified
