"""One task, and the moves that its status may make."""

from typing import Annotated, Literal, NamedTuple

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from stackd.events.outbound import Proof

Status = Literal["planned", "in_progress", "completed", "failed", "blocked", "invalidated"]
Kind = Literal["root", "task", "automatic", "subagent"]

MOVES: dict[Status, tuple[Status, ...]] = {
    "planned": ("in_progress", "invalidated"),
    "in_progress": ("completed", "failed", "blocked", "invalidated"),
    "blocked": ("in_progress", "completed", "failed", "invalidated"),
    "failed": ("in_progress",),
    # Only stackd makes this move, when the frame's check fails again.
    "completed": ("planned",),
    "invalidated": (),
}
OPEN: tuple[Status, ...] = ("planned", "in_progress")
FINISHED: tuple[Status, ...] = ("completed", "failed", "invalidated")


class Move(NamedTuple):
    tick: int
    """The project's event count. Undo goes by this, because clocks jump."""
    at: int
    status: Status


def _proofs(stored: object) -> object:
    """stackd 0.1 stored only the flag `verified`, so what ran, and on which files, is unknown."""
    if isinstance(stored, bool):
        return [Proof(id="", command="", status="passed")] if stored else []
    return stored


class Frame(BaseModel):
    id: str
    aliases: list[str] = []
    """In a fork: the ids of the frames of which this is a copy, as the conversation has them."""
    parent: str | None = None
    session: str | None = None
    """Its owner. An imported frame has none until a session activates it."""
    taken: tuple[int, str | None] | None = None
    """The tick of its last takeover, and its owner before that."""
    kind: Kind = "task"
    order: int = 0
    status: Status
    title: str
    criteria: str = ""
    criteria_short: str = ""
    check: str = ""
    proofs: Annotated[
        list[Proof],
        BeforeValidator(_proofs),
        Field(validation_alias=AliasChoices("proofs", "verified")),
    ] = []
    """The passing checks on which it completed. With none, it did so on someone's word."""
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
    def finished(self) -> bool:
        """It has ended for good, and is not one that stackd pushed by itself."""
        return self.kind != "automatic" and self.status in FINISHED

    @property
    def verified(self) -> bool:
        return bool(self.proofs)

    @property
    def unverified(self) -> bool:
        return self.kind == "task" and self.status == "completed" and not self.verified
