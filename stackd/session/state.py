"""All that stackd knows of one session. It is saved with every event, so every list is bounded.

The parts that change at every step are dataclasses, since assigning to a model is far slower.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, Field, model_validator

from stackd.events.inbound import Audit, Saved, Todo, ToolCalled, TurnEnded, WorkStarting
from stackd.events.outbound import AskPermission, Findings, Outcome, Proof, Round, RunCheck, Wait
from stackd.events.reasons import Reason
from stackd.scoring.trail import Trail
from stackd.session import upgrade
from stackd.session.phase import MOVES, RUNNING, WITH_OUTCOME, Phase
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


class Task(BaseModel):
    """The user's checks and what is known of them. It lasts until they pass, whatever is said."""

    state: Literal["given", "active", "set_aside", "done"] = "done"
    """`given` waits for its message. `set_aside` waits for an edit, or to be told to go on."""
    resumes: bool = False
    """The session was opened to go on with this task, whatever the next message says."""
    tick: int = 0
    given: list[str] = []
    """The checks that came with the task."""
    checks: list[str] = []
    """Those, and the standing ones of the policy and the environment."""
    start: dict[str, Proof] = {}
    edited: bool = False
    """The agent has changed the files."""
    replaced: list[str] = []
    """Checks that never passed, of the task whose place it took."""
    flaky: list[str] = []
    changed_tests: list[str] = []
    failing: dict[str, list[int]] = {}
    """For each check, how many tests failed on each state of the files."""
    notices: list[str] = []
    """What the workspace could not read or save."""

    protect: list[str] = []
    allow_test_changes: bool = False
    """The user gave `--allow-test-changes` with the task."""
    audits: bool = True
    """A passing check is run again on its old files, as nothing allows test changes."""
    may_have_changed_checks: bool = False
    may_warn: bool = True
    """The agent may still be continued once for a weakened check. False after the user's edits."""

    asked_for: list[str] = []
    """The guard's acts, and the policy's `guard.commands`, that the user's messages ask for."""
    guarded: list[str] = []
    """Those that were guarded at the user's message, so that an edit of the policy lifts none."""

    key: str = ""
    """Its name in the store of checkpoints."""
    first_save: Literal["in_time", "late", "failed"] | None = None
    """How its first checkpoint went. `late` is after the agent's first change."""
    saved: Saved | None = None
    """The latest checkpoint."""
    latest: Round | None = None
    best: Round | None = None

    @property
    def open(self) -> bool:
        return self.state != "done"

    @property
    def has_checkpoints(self) -> bool:
        return self.first_save in ("in_time", "late")

    def note(self, notice: str) -> None:
        if notice:
            remember(self.notices, one_line(notice, 400), 4)


class Running(BaseModel):
    """The `stackd run` that drives the session."""

    id: str
    policy: dict[str, Any] = {}
    flags: list[str] = []
    continued: bool = False
    started: bool = False
    """The run's message has arrived, so any outcome from now on belongs to this run."""


class Goal(BaseModel):
    """The user's latest request. It lasts through their remarks, answers and "go on"."""

    text: str = ""
    tick: int = 0
    suspended: bool = False
    """Earlier frames and todos are not open until the agent touches the work again."""
    finished: int = 0
    """Frames and todos completed with work in them."""
    wrote: bool = False
    """A step that may write has run since a frame or todo last ended."""
    unverified: list[str] = []
    dropped: list[str] = []
    failed: dict[str, int] = {}
    """Failed frames that nothing has made up for, with the tick at which each failed."""

    def drop(self, title: str) -> None:
        self.wrote = False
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
    """Rounds without progress that were not counted as stalls, as the agent read something new."""
    same_failure: int = 0
    failing: tuple[str, int] | None = None
    """The check that failed at the last continuation, and in how many tests."""
    compactions: int = 0
    """Compactions in a row with no progress between them."""
    idle_replies: int = 0
    """Replies in a row that called no tool, and after which the host asked again."""
    finished: bool = False
    """Since the last continuation, a frame or todo was finished with work in it."""
    read_new: bool = False
    read_since_compaction: bool = False
    nudged: bool = False
    """An unfinished reply has had its one continuation."""
    worked: bool = False
    """A host tool has done something since a frame or todo was last finished."""
    may_have_written: bool = False
    """Since the turn began, the agent has done more than read."""
    stop_states: list[str] = field(default_factory=list)
    compaction_states: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)


class Result(BaseModel):
    """The latest run of a check."""

    proof: Proof
    ref: str = ""
    """The event for which it ran."""
    repeated: bool = False
    """It had run on the same files before, with nothing done in between."""
    output: str = ""
    signature: str = ""
    """The failure, with times and addresses masked."""
    audit: Audit | None = None

    @property
    def passed(self) -> bool:
        return self.proof.status == "passed"


class Held(BaseModel):
    """An event whose answer waits for the host to carry out an order."""

    event: Annotated[TurnEnded | ToolCalled | WorkStarting, Field(discriminator="type")]
    order: Annotated[RunCheck | AskPermission | Wait, Field(discriminator="do")]
    files: str
    tick: int = 0


class Ending(Findings):
    reason: Reason
    summary: str

    @property
    def outcome(self) -> Outcome:
        assert self.reason.outcome
        return self.reason.outcome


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
    folder: str = ""
    """Where the host works, if that is not the project's root."""
    can: list[str] = []
    cannot: list[str] = []
    started_at: int = 0
    updated_at: int = 0
    lease: str = ""
    """That of the host process which sent the latest event."""
    opened: bool = True
    """False from the loss of its record until the host has opened it again."""
    lost: bool = False
    """Its record was lost, and with it the task that the agent works on."""
    damaged: bool = False
    """A stored row of its task was damaged. Nothing is done until a new task or `/stack clear`."""

    env: dict[str, Any] = {}
    """Policy values from the host's environment, by dotted key."""
    settings: dict[str, Any] = {}
    """Policy values from `/stack` and the tools. They outrank the environment."""
    env_check: str = ""
    run: Running | None = None

    paused: Literal["user", "words"] | None = None
    paused_tick: int = 0
    resumed_tick: int = 0
    consult: bool = False
    """The user asked to be consulted between steps."""

    phase: Phase = "idle"
    ending: Ending | None = None
    """The outcome, in the phases that have one. Only `move` sets these two."""
    turns: list[str] = []
    """Turns that have had their decision."""
    last_words: str = ""
    unanswered: Reading | None = None
    """A question in the last words of a turn since the user's message."""
    question: str = ""
    """Those last words, whole."""
    asking: dict[str, str] = {}
    """What the host waits for the person to answer in mid-turn, by the session that asks."""
    refused: list[str] = []
    """The commands that the guard has refused since the user's message."""
    last_decision: str = ""
    held: dict[str, Held] = {}

    root: str | None = None
    active: str | None = None
    focus: dict[str, Focus] = {}
    todos: list[Todo] = []
    task: Task = Field(default_factory=Task)
    goal: Goal = Field(default_factory=Goal)
    spent: Spent = Field(default_factory=Spent)
    progress: Progress = Field(default_factory=Progress)
    total: Usage = Field(default_factory=Usage)
    pending_usage: Usage = Field(
        default_factory=Usage, validation_alias=AliasChoices("pending_usage", "unbooked")
    )
    """Usage that is not yet on the active frame, so that a step need not rewrite the frame.
    stackd 0.1 stored it as `unbooked`."""
    subagents: dict[str, Subagent] = {}

    files: str = ""
    file_states: list[str] = []
    unseen_writes: bool = False
    wrote_tick: int = 0
    """The agent's last step that may have written, other than a run of one of the checks."""
    stale_tick: int = 0
    """When something last may have changed that no fingerprint shows. Older proofs do not count."""
    frame_check_tick: int = 0
    """The last run of a check that the agent chose."""
    checks: dict[str, Result] = {}

    trail: Trail = Field(default_factory=Trail)
    switch: float | None = None
    """While a message is scored: how likely it is to start another task."""
    context: int = 0
    window: int = 0
    scores: dict[str, int] = {}
    circling_since: int | None = None
    """The step at which the agent was told that it goes in circles."""
    suggestions: list[Suggestion] = []
    counts: dict[str, int] = {}

    notes: list[str] = []
    """Texts for the agent, which go out with the next request or tool result."""
    context_due: bool = False
    folds_due: list[tuple[str, str, str]] = []
    """Frames to fold, each with the calls that started and ended it."""
    unfolded: bool = False
    folded_tokens: int = 0
    """What folding takes out of each request now."""
    saved_tokens: int = 0
    """What it has taken out of all requests so far."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, stored: Any) -> Any:
        return (
            upgrade.session(stored) if isinstance(stored, dict) and "running" in stored else stored
        )

    @property
    def running(self) -> bool:
        return self.phase in RUNNING

    def move(self, phase: Phase, ending: Ending | None = None) -> None:
        if phase != self.phase and phase not in MOVES[self.phase]:
            raise ValueError(f"a session cannot go from {self.phase} to {phase}")
        if (ending is not None) != (phase in WITH_OUTCOME):
            raise ValueError(f"the phase {phase} does not go with the outcome {ending}")
        self.phase, self.ending = phase, ending
        if not self.running:
            self.asking = {}

    def drop_held_stops(self, and_baseline: bool = False) -> None:
        """Forget the stops that still wait for a check, as the session has moved on."""
        if self.held:
            moot = (TurnEnded, WorkStarting) if and_baseline else TurnEnded
            self.held = {k: h for k, h in self.held.items() if not isinstance(h.event, moot)}

    def count(self, name: str) -> None:
        self.counts[name] = self.counts.get(name, 0) + 1

    @property
    def open_todos(self) -> list[Todo]:
        return [todo for todo in self.todos if todo.status in ("pending", "in_progress")]
