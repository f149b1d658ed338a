"""The events that go into the core. Fields that a version does not know are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

Id = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
Count = Annotated[int, Field(ge=0, le=2**53)]
Amount = Annotated[float, Field(ge=0, le=2**53, allow_inf_nan=False)]
ToolKind = Literal["bash", "read", "search", "edit", "write", "todo", "subagent", "other"]
Lack = Literal["fold", "permit", "cost"]
ExitStatus = Annotated[int, Field(ge=-(2**32), le=2**32)]


class BaseEvent(BaseModel):
    v: Literal[1] = 1
    id: Id
    """Unique to the event: a second delivery gets the first reply and changes nothing."""
    project: Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]+$")]
    """The project's root folder."""
    session: Id
    at: Count = 0
    """Milliseconds since the epoch. The daemon fills it in when it is 0."""
    expires: Count | None = None
    """When the sender stops waiting for the reply."""
    late: bool = False
    """Nobody waits for the reply, so the event must not act. Also set from `expires`."""
    follows: bool = False
    """The daemon has answered earlier events of this session, so it should know the session."""
    lease: Annotated[str, Field(pattern=r"^[0-9a-f]{0,32}$")] = ""
    """A file in the state folder's `leases`, which the sender keeps locked while it lives."""


class Tests(BaseModel):
    """The results for each test in one run of a check. The lists hold the first 20 names."""

    total: Count = 0
    failed: Count = 0
    skipped: Count = 0
    failing: list[str] = []
    broken: list[str] = []
    """Those that fail, and passed at the start."""


class Audit(BaseModel):
    """What a passing check showed when it ran again with its own files as at the start."""

    weakened: list[str] = []
    """A sentence for each finding, 20 at most."""
    changed_expectations: list[str] = []
    """Tests that passed at the start, and were edited along with the code."""
    diff: str = ""
    """With a finding: how the check's files have changed."""
    problem: str = ""
    """Why the check's files, which have changed, could not be tried as they were."""


class Ran(BaseModel):
    """One run of a check."""

    command: str
    status: Literal["passed", "failed", "timeout", "not_found", "aborted"]
    """`not_found` stands for any command that could not start."""
    exit: ExitStatus | None = None
    output: str = ""
    duration_ms: Count = 0
    problem: str = ""
    """With `not_found`: why it could not start, and how to mend that."""
    tests: Tests | None = None
    objection: str = ""
    """Why a check that exited with 0 has `failed` even so: its tests' results disagree."""
    notice: str = ""
    """Why a report could not be read."""
    audit: Audit | None = None


class Saved(BaseModel):
    """A checkpoint of the files, and how they differ from the task's start."""

    task: str = ""
    """As in the reply's `checkpoints`."""
    round: Count | None = None
    """0 for the start. Null when it could not be saved."""
    changed: list[str] = []
    """Test files first, 200 at most."""
    summary: str = ""
    """Such as "3 files changed, +20 -4"."""
    protected: list[str] = []
    """The protected files among all that changed, 20 at most."""
    diff: str = ""
    """Of those."""
    notice: str = ""
    """What was left out, or why nothing was saved."""


class Run(BaseModel):
    """What `stackd run` has given to the session."""

    id: Id
    checks: list[str] = []
    """The task's checks. With none, or the same ones, the session's task goes on."""
    start: list[Ran] = []
    """How the checks went before the host was started."""
    files: str | None = None
    """The fingerprint on which they ran."""
    policy: dict[str, Any] = {}
    """Policy values for this run alone, by dotted key."""
    saved: Saved | None = None
    """The checkpoint of the task's start."""
    flags: list[str] = []
    """The options with which `stackd run --session` goes on with it on the same terms."""
    continued: bool = False
    """Its message is no person's, so the guard is on from the start."""


class SessionOpened(BaseEvent):
    """Sent before a session's other events, once by each host process that touches it."""

    type: Literal["session.opened"] = "session.opened"
    host: str = ""
    title: str = ""
    parent: Id | None = None
    """The caller's session, for a subagent."""
    env: dict[str, str] = {}
    """The host's `STACK_*` variables."""
    can: list[str] = []
    """What the adapter does beyond the basics. With `baseline` or `checkpoints`, it heeds that
    field of a reply, and with `refuse`, the field `guarded`."""
    cannot: list[str] = []
    """What the host lacks of the basics: to `fold` earlier messages, to `permit` a command of the
    agent's by its own rules, or to tell a reply's `cost`."""
    folder: str = ""
    """Where the host works, if that is not the project's root."""
    fork_of: Id | None = None
    """The session of which this one is a copy."""
    fork_at: Id | None = None
    """The first message of the user's in that session that the copy lacks, if it lacks any."""
    run: Run | None = None


class UserMessage(BaseEvent):
    """A message from the person (or, to a subagent, from its caller). Never a continuation."""

    type: Literal["user.message"] = "user.message"
    message: Id | None = None
    text: str
    files: str | None = None
    """A fingerprint of the project's files."""


class UserCommand(BaseEvent):
    """The words after `/stack`."""

    type: Literal["user.command"] = "user.command"
    text: str


class WorkStarting(BaseEvent):
    """The agent is about to work. Sent when the last reply's `baseline` asks for it."""

    type: Literal["work.starting"] = "work.starting"
    files: str | None = None
    saved: Saved | None = None


class CommandStarting(BaseEvent):
    """A shell command of the agent's is about to run. Sent while the last reply says `guarded`."""

    type: Literal["command.starting"] = "command.starting"
    command: str


class StepFinished(BaseEvent):
    """One call of a host tool has ended. stackd's own tools are `tool.called` instead."""

    type: Literal["step.finished"] = "step.finished"
    tool: ToolKind
    name: str = ""
    input: str = ""
    """The command, or the arguments as text."""
    output: str = ""
    """The start and end of the output, or of the error."""
    exit: ExitStatus | None = None
    error: bool = False
    """The tool itself failed or was refused."""
    paths: list[str] = []
    """Files that it wrote, relative to the project where they are inside it."""
    read_only: bool = False
    """A shell command that is known to change nothing."""
    files: str | None = None
    """The fingerprint after the step, if one was taken."""
    duration_ms: Count = 0


class ModelFinished(BaseEvent):
    """One request to the model has ended."""

    type: Literal["model.finished"] = "model.finished"
    tokens: Count = 0
    """Input and output, without the input that was read from the provider's cache."""
    cost: Amount = 0
    context: Count = 0
    """The size of the conversation by the provider's count, cached tokens included."""
    window: Count = 0
    """The model's context window; 0 when unknown."""
    final: bool = False
    """The reply called no tool, so the turn is about to end."""
    idle: bool = False
    """The reply called no tool, and yet the host asks the model again by itself."""


class Todo(BaseModel):
    text: str
    status: Literal["pending", "in_progress", "completed", "cancelled"]


class TodosUpdated(BaseEvent):
    type: Literal["todos.updated"] = "todos.updated"
    todos: Annotated[list[Todo], Field(max_length=1000)]


class ToolCalled(BaseEvent):
    """A call of a `stack_*` tool. The reply's `text` is its result."""

    type: Literal["tool.called"] = "tool.called"
    name: Annotated[str, Field(max_length=200)]
    args: dict[str, Any] = {}
    call: Id | None = None
    """The id under which the call stands in the conversation."""
    files: str | None = None
    by: Literal["agent", "user"] = "agent"


class TurnEnded(BaseEvent):
    """The agent has stopped. This is the event that may be answered with a continuation."""

    type: Literal["turn.ended"] = "turn.ended"
    turn: Id
    """The last assistant message. One turn gets one decision, however often it is reported."""
    text: str | None = None
    """The last reply's words. Left out only where the host has none to give, never when empty."""
    finish: Literal["stop", "length", "aborted", "dismissed", "refused", "error"] = "stop"
    error: str = ""
    status: Count | None = None
    """The provider's HTTP status, with `error`."""
    retry_after_s: Amount | None = None
    agent: str = ""
    read_only: bool = False
    summary: bool = False
    """The turn was the summariser's."""
    rival: bool = False
    """Another goal loop drives the session."""
    question_open: bool = False
    background: Count = 0
    """How many of the session's background jobs still run."""
    files: str | None = None
    changed: list[str] = []
    """Files whose content differs from the user's message that began the turn, tests first."""
    saved: Saved | None = None
    unsaved: bool = False
    """The checkpoint is put off, as `checkpoints.may_wait` allows."""


class CheckFinished(BaseEvent, Ran):
    """The answer to a `check` order."""

    type: Literal["check.finished"] = "check.finished"
    ref: Id
    wrote: bool = False
    """The check itself changed the project's files."""


class PermitAnswered(BaseEvent):
    """The answer to a `permit` order."""

    type: Literal["permit.answered"] = "permit.answered"
    ref: Id
    allowed: bool


class WaitFinished(BaseEvent):
    """The answer to a `wait` order. `elapsed` means that its seconds ran out."""

    type: Literal["wait.finished"] = "wait.finished"
    ref: Id
    status: Literal["passed", "elapsed", "not_found", "aborted"]
    output: str = ""
    files: str | None = None


class ContinuationFailed(BaseEvent):
    """The host took a continuation twice, and no turn started."""

    type: Literal["continuation.failed"] = "continuation.failed"
    error: str = ""


class QuestionChanged(BaseEvent):
    """In mid-turn, the host has begun or ceased to wait for the person."""

    type: Literal["question.changed"] = "question.changed"
    text: str = ""
    """The questions with their options, or the permissions that it asks for. Empty for none."""


class HostGone(BaseEvent):
    """The process that held `lease` has ended. The daemon makes this event itself."""

    type: Literal["host.gone"] = "host.gone"


class RunEnded(BaseEvent):
    """`stackd run` has ended otherwise than the daemon decided, or before it did. Never done."""

    type: Literal["run.ended"] = "run.ended"
    reason: Literal[
        "limit", "interrupted", "host_gone", "host_error", "no_decision", "unanswered", "unproven"
    ]
    summary: str
    evidence: list[str] = []
    question: str | None = None
    saved: Saved | None = None


class Message(BaseModel):
    """One message of an outgoing request, as far as folding needs to know it."""

    key: Id
    role: Literal["user", "assistant", "tool"]
    size: Count
    """Its bytes in the request."""
    calls: list[str] = []
    """Ids of the tool calls that it makes."""
    results: list[str] = []
    """Ids of the tool calls whose results it holds."""
    keep: bool = False
    """It loads a skill, or is a summary."""
    text: str = ""
    """Its readable content, kept so that a folded history can be read back."""


class RequestBuilding(BaseEvent):
    """Sent before a request to the model when the last reply's `wants` asks for it."""

    type: Literal["request.building"] = "request.building"
    last: Id
    """The key of the request's last message. New notes are placed after it."""
    messages: list[Message] = []
    """For `wants: history`: the request's messages, without those already folded."""


class Compaction(BaseEvent):
    """At `started`, the reply's `text` is for the summariser."""

    type: Literal["compaction"] = "compaction"
    phase: Literal["started", "finished"]


class TurnUndone(BaseEvent):
    """The user went back to before one of their messages; with no message, they redid it all."""

    type: Literal["turn.undone"] = "turn.undone"
    message: Id | None = None


class Steered(BaseEvent):
    """Pause or resume one session or, with the session `*`, the whole project."""

    type: Literal["steered"] = "steered"
    action: Literal["pause", "resume"]


class FramesImported(BaseEvent):
    """Frames that the Stack plugin wrote, in its own format."""

    type: Literal["frames.imported"] = "frames.imported"
    frames: list[dict[str, Any]]


class FramesArchived(BaseEvent):
    """The user deleted the mirror to start afresh."""

    type: Literal["frames.archived"] = "frames.archived"


Event = (
    SessionOpened
    | UserMessage
    | UserCommand
    | WorkStarting
    | CommandStarting
    | StepFinished
    | ModelFinished
    | TodosUpdated
    | ToolCalled
    | TurnEnded
    | CheckFinished
    | PermitAnswered
    | WaitFinished
    | ContinuationFailed
    | QuestionChanged
    | HostGone
    | RunEnded
    | RequestBuilding
    | Compaction
    | TurnUndone
    | Steered
    | FramesImported
    | FramesArchived
)
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])
WHOLE_PROJECT = "*"
