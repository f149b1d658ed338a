"""What the core answers: decisions for the record, and at most one order for the host."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from stackd.events.inbound import Tests
from stackd.events.reasons import Action as Action
from stackd.events.reasons import Outcome as Outcome

Grade = Literal["proven", "unbroken", "none"]
Why = Literal["due", "start", "again", "frame", "question"]


class CheckRun(BaseModel, frozen=True):
    """The record of one run of a check."""

    id: str
    """The event that reported it."""
    command: str
    status: Literal["passed", "failed", "timeout", "not_found"]
    exit: int | None = None
    files: str = ""
    """The state of the files on which it ran."""
    at: int = 0
    duration_ms: int = 0
    problem: str = ""
    tests: Tests | None = None
    objection: str = ""


class Proof(CheckRun, frozen=True):
    """A run as sessions and frames keep it."""

    tick: int = 0
    """The project's event count when the check was ordered. Unlike a clock, it never goes back."""

    def shown(self) -> CheckRun:
        """The proof without its tick. That depends on other sessions, so a replay would differ."""
        return CheckRun(**self.model_dump(exclude={"tick"}))


class CheckReport(BaseModel):
    command: str
    start: CheckRun | None = None
    """Before the agent's first change, if it ran then."""
    end: CheckRun | None = None
    """On the final files, if it ran on them."""
    output: str = ""
    """The end of what it printed when it last failed."""
    flaky: bool = False
    failing: list[int] = []
    """How many of its tests failed, from the start to the end."""


class Findings(BaseModel):
    """The evidence for an outcome."""

    evidence: list[str] = []
    proof: Grade | None = None
    """Null while a check of the user's has no pass on the final files."""
    checks: list[CheckReport] = []
    question: str | None = None
    """The agent's last words, whole, when they ask for something."""
    changed_files: list[str] = []
    changed_tests: list[str] = []
    changes: str = ""
    """The diff since the task's start, summed up."""
    weakened: list[str] = []
    """How a check was weakened, and which protected files changed."""
    weakened_diff: str = ""
    changed_expectations: list[str] = []
    """Tests that passed at the start, and were edited along with the code."""
    best_round: int | None = None
    """The round that `stackd restore best` brings back, if it was better than the last."""
    refused: list[str] = []
    """A sentence for each command that the guard has refused since the user's message."""


class Decision(Findings):
    id: str = ""
    """Unique within the session."""
    session: str
    step: int
    """The latest tool call, counted from 0."""
    action: Action
    reason: str
    """The name of the rule or heuristic that fired."""
    applied: bool
    """False for advice, and below `auto`."""
    summary: str = ""
    outcome: Outcome | None = None
    frame: str | None = None
    scores: dict[str, int] = {}
    signals: dict[str, str | int | float | bool] = {}
    revision: str = ""
    at: int = 0


class RunCheck(BaseModel):
    """Run the command in the project's root, and answer with `check.finished`."""

    do: Literal["check"] = "check"
    ref: str
    command: str
    timeout_s: float
    why: Why = "due"
    """Besides a due check: the baseline, a second run on the same files, the check of a frame that
    is completed already, and a run before a question is held."""
    task: str = ""
    """For a check of the user's: the task with whose start its tests' results are compared."""
    report: str = ""
    """The policy's `checks.report`."""
    audit: bool = False
    """If it passes and its own files have changed, run it again with those as they were."""


class AskPermission(BaseModel):
    """Ask the host's shell permission for each command, and answer with `permit.answered`."""

    do: Literal["permit"] = "permit"
    ref: str
    commands: list[str]
    outside: list[str] = []
    """Paths in the commands that may lie outside the project."""


class Wait(BaseModel):
    """Wait without a model call, `seconds` at most, and answer with `wait.finished`."""

    do: Literal["wait"] = "wait"
    ref: str
    until: Literal["time", "command", "background"]
    seconds: float
    command: str | None = None
    every_s: float = 0


class Continue(BaseModel):
    """Start another turn with this text, and the ended turn's agent, model and variant."""

    do: Literal["continue"] = "continue"
    text: str


class Halt(BaseModel):
    """End that session's running turn before its next request to the model."""

    do: Literal["halt"] = "halt"
    session: str


class Prompt(BaseModel):
    """`/stack` set a goal: pass this text on as the user's own message."""

    do: Literal["prompt"] = "prompt"
    text: str


Order = Annotated[
    RunCheck | AskPermission | Wait | Continue | Halt | Prompt, Field(discriminator="do")
]


class Notice(BaseModel):
    """Something to show to the person, never to the model."""

    level: Literal["info", "success", "warning", "error"]
    text: str
    outcome: Outcome | None = None
    command: str | None = None
    """The user's notification command, to run with `env` added to the host's environment."""
    env: dict[str, str] = {}


class Note(BaseModel):
    after: str
    """The key of the message that it follows. Without that message, the note is left out."""
    text: str


class View(BaseModel):
    """How every later request differs from the stored conversation."""

    hidden: list[str] = []
    notes: list[Note] = []


class Round(BaseModel):
    """How the checks went on the task's start (0), or on the files at a stop."""

    number: int
    passing: int = 0
    """How many of the user's checks passed before one failed."""
    failing: int | None = None
    """That check's tests that failed or no longer ran: 0 when all passed, null when not known."""
    note: str = ""


class Checkpointing(BaseModel):
    """What the host is to save."""

    task: str
    at: Literal["start", "stop"]
    """Save the files before `work.starting`, or before each `turn.ended`, and send its `saved`."""
    protect: list[str] = []
    may_wait: bool = False
    """The next stop may be sent as `unsaved`, and saved before the agent's next tool call."""
    needed: bool = False
    """That stop was not decided. Save the files, and send it again with `saved`."""
    result: Round | None = None
    """To be kept with that round's checkpoint."""


class Reply(BaseModel):
    decisions: list[Decision] = Field(default_factory=list)
    order: Order | None = None
    text: str | None = None
    refused: bool = False
    """The tool call changed nothing, or the command must not run, and `text` says why."""
    notices: list[Notice] = Field(default_factory=list)
    logs: list[str] = Field(default_factory=list)
    """Lines for the host's log."""
    view: View | None = None
    """Present when it has changed, and for `session.opened`."""
    wants: Literal["anchor", "history"] | None = None
    """What `request.building` must bring before the session's next request, if anything."""
    supervised: bool = False
    """The session is in `auto`, so its next stop may be answered with an order."""
    guarded: bool = False
    """A continuation has come since the user's message, so send `command.starting` before each
    shell command of this session and of its subagents."""
    baseline: Literal["now", "before_write"] | None = None
    """When to send `work.starting` for the session that the user talks to: before its next request
    to the model, or before its or a subagent's first tool call that may write."""
    checkpoints: Checkpointing | None = None
    reopen: bool = False
    """The daemon has lost its record of the session, and needs `session.opened` again."""
