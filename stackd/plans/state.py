"""What is stored of a plan's runs. The result branch, not this, says what has landed."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from stackd.events.outbound import Grade

Stage = Literal["preparing", "working", "queued", "returning", "passed", "merged"]
"""Its worktree is being made; its agent is at work; it waits for its merge; the merge is being
started in its worktree; the merged files have passed; the branch has moved. A stage that was cut
short can be done again."""
Parked = Literal["needs_you", "stuck", "limit", "stopped", "error"]
_MOST_REMARKS = 20


class Check(NamedTuple):
    command: str
    task: str = ""
    """The id of the task that it belongs to. Empty for a check of the whole plan."""


class Halt(BaseModel):
    """Why a task goes no further for now."""

    status: Parked
    reason: str
    summary: str
    evidence: list[str] = []
    question: str | None = None


class Candidate(BaseModel):
    """A commit on top of the branch, and the checks that passed on its files."""

    commit: str
    parent: str
    passed: list[Check]


class Span(BaseModel):
    """A time in which a task's agent worked or its merge was tried, in seconds of the epoch."""

    kind: Literal["work", "merge"]
    start: float
    end: float | None = None


class Record(BaseModel):
    """One task that has been started."""

    id: str
    title: str
    name: str = ""
    """As `Task.name`."""
    wording: str = ""
    """The task's, when its agent was last told it."""
    stage: Stage = "preparing"
    halt: Halt | None = None

    worktree: str = ""
    base: str = ""
    """The commit of the branch that its worktree's files build on."""
    work: str = ""
    """Those files as a commit, when its merge was last tried."""
    tried_on: str = ""
    """The branch's commit at that time."""
    returns: int = 0
    """How often its merge with that commit has failed."""
    sent_back: str = ""
    """Why it last did."""
    before_merge: str = ""
    """Its `work` when stackd last started a merge in its worktree."""
    conflicts: list[str] = []
    one_sided: list[str] = []
    """Files in which the agent kept only one side of a merge, and was asked about that."""
    warned: bool = False
    """The agent was told that its merge weakens a check."""

    host: str = ""
    session: str | None = None
    message: str = ""
    """What its agent is to hear next, besides the task."""
    answers: list[tuple[str, str]] = []
    """Each question, and what the user answered."""
    answered: bool = False
    """Its agent has yet to hear the last of these."""

    red: list[str] = []
    """Its own checks that were seen to fail before the work."""
    measured: bool = False
    """They ran on the files before the work, so `red` is whole."""
    result: str = ""
    """The agent's last words."""
    remarks: list[str] = []
    candidate: Candidate | None = None
    commit: str = ""
    proof: Grade | None = None
    tokens: int = 0
    cost: float | None = 0
    spans: list[Span] = []

    @property
    def rounds(self) -> int:
        return sum(span.kind == "work" for span in self.spans)

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks = [*self.remarks, text][:_MOST_REMARKS]


class Header(BaseModel):
    """The plan as a whole."""

    version: Literal[1] = 1
    file: str
    project: str
    branch: str
    host: str
    given: list[str] = []
    """The checks of `--check`."""
    checks: list[str] = []
    """Those and the policy's."""
    protect: list[str] = []
    flags: list[str] = []
    """The last run's other options, for the command that goes on."""
    base: str = ""
    """The commit from which the branch set out."""
    tip: str = ""
    disowned: list[str] = []
    """Commits of the tasks that this file held before it was rewritten."""
    passed: list[Check] = []
    """The checks that have passed on `tip`."""
