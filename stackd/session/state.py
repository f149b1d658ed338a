"""All that stackd knows of one session. It is saved with every event, so every list is bounded.

The parts that change at every step are dataclasses, since assigning to a model is far slower.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from stackd.events.inbound import Todo, ToolCalled, TurnEnded
from stackd.events.outbound import AskPermission, Outcome, RunCheck, Wait
from stackd.scoring.trail import Trail
from stackd.text import one_line
from stackd.words.reader import Reading

LISTED = 50


def remember(items: list[str], item: str, most: int = 32) -> bool:
    """Keep `item` among the most recent ones, and say whether it is new."""
    new = item not in items
    if not new:
        items.remove(item)
    items.append(item)
    del items[:-most]
    return new


class Goal(BaseModel):
    """What the user asked for. It lasts through their answers and their "go on"."""

    text: str = ""
    tick: int = 0
    checks: list[str] = []
    """The user's checks, pinned when the goal started."""
    binding: bool = False
    """The checks count: the user set them with this goal, or files have changed since."""
    suspended: bool = False
    """Earlier work is not open until the agent touches it again."""
    finished: int = 0
    """Frames and todos completed."""
    unverified: list[str] = []
    dropped: list[str] = []
    failed: dict[str, int] = {}
    """Failed frames that nothing has made up for, with the tick at which each failed."""

    def drop(self, title: str) -> None:
        remember(self.dropped, one_line(title, 80), LISTED)


@dataclass(slots=True)
class Spent:
    """What the limits count. Only the user's own message renews it."""

    continuations: int = 0
    milliseconds: int = 0
    tokens: int = 0
    cost: float = 0
    steps: int = 0
    resumes: int = 0
    stops: int = 0


@dataclass(slots=True)
class Progress:
    stalls: int = 0
    excuses: int = 0
    same_failure: int = 0
    compactions: int = 0
    """Compactions in a row with no progress between them."""
    finished: bool = False
    """Since the last continuation, a frame or todo was finished with work in it."""
    read_new: bool = False
    read_since_compaction: bool = False
    nudged: bool = False
    """An unfinished reply has had its one continuation."""
    worked: bool = False
    """A host tool has done something since a frame or todo was last finished."""
    may_have_written: bool = False
    """Since the user's message, the agent has done more than read."""
    stop_states: list[str] = field(default_factory=list)
    compaction_states: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)


class CheckResult(BaseModel):
    status: Literal["passed", "failed", "timeout", "not_found"]
    files: str
    exit: int | None = None
    output: str = ""
    signature: str = ""
    """The failure, with times and addresses masked."""


class Held(BaseModel):
    """An event whose answer waits for the host to carry out an order."""

    event: Annotated[TurnEnded | ToolCalled, Field(discriminator="type")]
    order: Annotated[RunCheck | AskPermission | Wait, Field(discriminator="do")]
    files: str


class Ending(BaseModel):
    outcome: Outcome
    reason: str
    summary: str
    halted: bool = False
    """stackd ended the turn itself."""
    binds: bool = True
    """No later stop is continued until the user writes."""


class Suggestion(BaseModel):
    action: Literal["push", "pop"]
    heuristic: str
    evidence: str
    at: int
    state: Literal["pending", "followed", "ignored"] = "pending"


@dataclass(slots=True)
class Focus:
    """What has gone on in one frame on the way from the root to the active one."""

    call: str | None = None
    """The tool call that made it active, where a fold may start."""
    steps: int = 0
    files: list[str] = field(default_factory=list)
    cooling: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each heuristic that has fired: the step that ends its cooldown, and how long that is."""


@dataclass(slots=True)
class Usage:
    steps: int = 0
    tokens: int = 0
    cost: float = 0


class Subagent(BaseModel):
    title: str
    started_at: int
    messages: int = 0
    frame: str | None = None
    idle_at: int | None = None
    failed: bool = False
    report: str = ""
    ended: bool = False


class Session(BaseModel):
    id: str
    parent: str | None = None
    title: str = ""
    host: str = ""
    started_at: int = 0
    updated_at: int = 0

    env: dict[str, Any] = {}
    """Policy values from the host's environment, by dotted key."""
    settings: dict[str, Any] = {}
    """Policy values from `/stack` and the tools. They come last."""
    env_check: str = ""
    task_checks: list[str] = []
    fresh_checks: bool = False
    """Checks have just been given, and bind from the user's next message."""

    paused: Literal["user", "words"] | None = None
    paused_tick: int = 0
    resumed_tick: int = 0
    consult: bool = False
    """The user asked to be consulted between steps."""
    running: bool = False
    ending: Ending | None = None
    turns: list[str] = []
    """Turns that have had their decision."""
    last_words: str = ""
    unanswered: Reading | None = None
    """A question in the last words of a turn since the user's message."""
    last_decision: str = ""
    held: dict[str, Held] = {}

    root: str | None = None
    active: str | None = None
    focus: dict[str, Focus] = {}
    todos: list[Todo] = []
    goal: Goal = Field(default_factory=Goal)
    spent: Spent = Field(default_factory=Spent)
    progress: Progress = Field(default_factory=Progress)
    total: Usage = Field(default_factory=Usage)
    unbooked: Usage = Field(default_factory=Usage)
    """Usage that is not yet on the active frame, so that a step need not rewrite it."""
    subagents: dict[str, Subagent] = {}

    files: str = ""
    file_states: list[str] = []
    unseen_writes: bool = False
    changed_tests: list[str] = []
    checks: dict[str, CheckResult] = {}

    trail: Trail = Field(default_factory=Trail)
    switch: float | None = None
    context: int = 0
    window: int = 0
    scores: dict[str, int] = {}
    circling_since: int | None = None
    """The step at which the agent was told that it goes in circles."""
    suggestions: list[Suggestion] = []
    counts: dict[str, int] = {}

    notes: list[str] = []
    """Texts that wait for a place in the next request."""
    context_due: bool = False
    folds_due: list[tuple[str, str, str]] = []
    """Frames to fold, each with the calls that started and ended it."""
    unfolded: bool = False
    folded_tokens: int = 0
    """What folding takes out of each request now."""
    saved_tokens: int = 0
    """What it has taken out of all requests so far."""

    def drop_held_stops(self) -> None:
        """The session has moved on, so a stop that is still being decided must not act."""
        if self.held:
            self.held = {k: h for k, h in self.held.items() if not isinstance(h.event, TurnEnded)}

    def count(self, name: str) -> None:
        self.counts[name] = self.counts.get(name, 0) + 1

    @property
    def open_todos(self) -> list[Todo]:
        return [todo for todo in self.todos if todo.status in ("pending", "in_progress")]
