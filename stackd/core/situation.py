"""The facts that the stop decision reads, and the answers that it can give."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from stackd.core import limits, progress
from stackd.events.inbound import TurnEnded
from stackd.events.outbound import Grade, Why
from stackd.events.reasons import Reason
from stackd.frames.drawing import name
from stackd.frames.frame import Frame
from stackd.guard.request import speaks_of_a_refusal
from stackd.policy.model import Policy
from stackd.scoring.verdict import score_pop
from stackd.session import advice, checks, moves, tasks, weakening, work
from stackd.session.event_context import EventContext
from stackd.session.state import Ending, Goal, Result, Session, Task
from stackd.text import one_line, plural
from stackd.words.reader import Claim, Reading

_TEST_FAILURE = re.compile(r"fail|error|not ok|assert|[✗✘✕×]", re.IGNORECASE)


class Verdict(NamedTuple):
    reason: Reason
    summary: str


class Check(NamedTuple):
    """Run this, and decide again."""

    command: str
    why: Why = "due"


class Complete(NamedTuple):
    """Pop this frame as completed, and decide again."""

    frame: Frame


class Reopen(NamedTuple):
    """Open this completed frame, whose check now fails, and decide again."""

    frame: Frame


@dataclass(frozen=True)
class Situation:
    policy: Policy
    auto: bool
    turn: TurnEnded
    reading: Reading
    claim: Claim
    goal: Goal
    task: Task
    root: Frame
    work: work.Work
    next: Frame | None
    tally: progress.Tally
    paused: bool
    said_stop: bool
    consult: bool
    """The user asked to be consulted between steps."""
    late: bool
    lost: bool
    """The daemon has lost its record of the session's task."""
    damaged: bool
    waited: bool
    """The host has carried out an order for this stop, which is now decided again."""
    ending: Ending | None
    """An earlier outcome that stands until the user writes."""
    resume_after_s: float | None
    due: Check | Complete | Reopen | None
    failing: Result | None
    broken: str | None
    """Why a check of the user's cannot run, if it cannot."""
    weakening: weakening.Weakening
    grade: Grade | None
    left_aside: str
    """What a task that is set aside still lacks."""
    failed: list[Frame]
    limit: str | None
    continuations: int
    may_nudge: bool
    """A reply that reports nothing may still get its one continuation."""
    refused: list[str]
    """The commands that the guard has refused since the user's message."""

    @property
    def proven(self) -> bool:
        return self.grade == "proven"

    @property
    def gave_up(self) -> bool:
        return self.claim.kind == "gave_up" and not self.blames_the_guard

    @property
    def blames_the_guard(self) -> bool:
        """The agent says that it cannot go on, and speaks of the command that was refused."""
        gave_up = self.claim.kind == "gave_up"
        return gave_up and bool(self.refused) and speaks_of_a_refusal(self.claim.evidence)

    @property
    def all_closed(self) -> bool:
        """No frame or todo is open or blocked, and no check fails or has yet to run."""
        return not (self.work.open or self.work.blocked or self.failing or self.due)

    @property
    def check_may_answer(self) -> bool:
        """True if a due check will show whether work is left, and so how to treat a check-in."""
        return bool(self.due) and self.policy.autonomy.continue_check_ins and not self.consult

    @property
    def task_check_excuses_failures(self) -> bool:
        """True if a check given with the task now passes, so a failed frame no longer matters.

        The policy's checks do not count, nor does one that passed at the start.
        """
        start = self.task.start
        telling = any(c not in start or start[c].status != "passed" for c in self.task.given)
        return telling and self.grade in ("proven", "unbroken") and self.root.status != "failed"

    @property
    def only_tests_fail(self) -> bool:
        """True if no work is open and the check's output names a failure.

        A check that prints nothing looks the same even while the agent makes progress.
        """
        if self.work.open or not self.failing:
            return False
        tests = self.failing.proof.tests
        return bool((tests and tests.failed) or _TEST_FAILURE.search(self.failing.output))

    @property
    def unreported(self) -> Verdict | None:
        """Why the reply does not report finished work, if it does not."""
        if self.turn.finish == "length":
            return Verdict(Reason.CUT_OFF, "The reply was cut off.")
        if self.claim.kind == "empty":
            return Verdict(Reason.EMPTY_REPLY, "The reply was empty.")
        if self.claim.kind == "call_as_text":
            return Verdict(Reason.CALL_AS_TEXT, "The reply wrote a tool call out as text.")
        if self.reading.kind == "continuing":
            return Verdict(Reason.ANNOUNCED_STEP, "The reply announced a step and did not take it.")
        if self.reading.kind == "waiting":
            return Verdict(Reason.ANNOUNCED_STEP, "The reply says that work is still running.")
        return None

    @property
    def unmet(self) -> Verdict | None:
        """Why the agent should be continued: a failing check, open work or an unfinished reply."""
        if self.failing:
            return Verdict(Reason.CHECK_FAILED, checks.describe(self.failing.proof))
        if self.next:
            count = plural(len(self.work.frames), "frame")
            return Verdict(Reason.OPEN_FRAMES, f"{count} still open; next: {name(self.next)}.")
        if todos := self.work.todos:
            count, first = plural(len(todos), "todo"), one_line(todos[0].text)
            return Verdict(Reason.OPEN_TODOS, f'{count} still open; next: "{first}".')
        return self.unreported


def observe(ctx: EventContext, turn: TurnEnded, reading: Reading, claim: Claim) -> Situation:
    session, left = ctx.session, work.survey(ctx)
    upcoming = work.next_frame(ctx, left)
    aside = session.task.state == "set_aside"
    found = None if aside else _first_unproven(ctx, left, upcoming)
    due, failing = (None, found) if isinstance(found, Result) else (found, None)
    tally = progress.tally(session, failing, bool(left.open))
    # Before a failure counts toward a stall, make sure that it was no accident.
    stalls = session.spent.continuations and not tally.progressed
    if stalls and failing and failing.ref != turn.id and not failing.repeated:
        due, failing = Check(failing.proof.command, "again"), None
    return Situation(
        policy=ctx.policy,
        auto=ctx.auto,
        turn=turn,
        reading=reading,
        claim=claim,
        goal=session.goal,
        task=session.task,
        root=moves.root(ctx),
        work=left,
        next=upcoming,
        tally=tally,
        paused=ctx.paused,
        said_stop=ctx.paused and session.paused == "words",
        consult=session.consult,
        late=ctx.late,
        lost=session.lost,
        damaged=session.damaged,
        waited=ctx.answer is not None,
        ending=session.ending,
        resume_after_s=_resume_after(ctx, turn),
        due=due,
        failing=failing,
        broken=_broken(session, failing, left) if failing else None,
        weakening=weakening.find(session),
        grade=None if aside else tasks.grade(session),
        left_aside=_left_aside(ctx) if aside else "",
        failed=[ctx.tree[key] for key in session.goal.failed if key in ctx.tree],
        limit=limits.reached(session.spent, ctx.policy.limits),
        continuations=session.spent.continuations,
        may_nudge=not session.progress.nudged or tally.progressed,
        refused=session.refused,
    )


def _first_unproven(
    ctx: EventContext, left: work.Work, upcoming: Frame | None
) -> Check | Complete | Reopen | Result | None:
    """The next thing to do about the checks, or else the first failure.

    The frames' checks go first. The agent chose them, and they may write.
    """
    session, own = ctx.session, moves.own(ctx)
    # A frame's check is worth running only once nothing below the frame is open.
    if own is upcoming and own.check:
        found = checks.remembered(session, own.check)
        if not (found and found.passed):
            return found or Check(own.check)
        if _completes(ctx):
            return Complete(own)
    last_pass = not (left.open or left.blocked)
    for frame in tasks.frames_to_recheck(ctx) if last_pass else ():
        found = checks.fresh(session, frame.check)
        return Reopen(frame) if found and not found.passed else Check(frame.check, "frame")
    for command in tasks.binding(session):
        found = (checks.fresh if last_pass else checks.remembered)(session, command)
        if not (found and found.passed):
            again = checks.on_these_files(session, command)
            return found or Check(command, "again" if again else "due")
    return None


def _completes(ctx: EventContext) -> bool:
    scores = score_pop(advice.signals(ctx), ctx.policy)
    threshold = ctx.policy.autonomy.pop_threshold
    return ctx.may_act and any(
        score.name == "goal_completion" and score.value >= threshold for score in scores
    )


def _broken(session: Session, failing: Result, left: work.Work) -> str | None:
    proof = failing.proof
    if proof.command not in session.task.checks:
        return None
    # The agent can bring back a script that was there at the start, or has yet to write it.
    mendable = left.open or proof.command in session.task.start
    if proof.status == "timeout" or (proof.status == "not_found" and not mendable):
        return checks.describe(proof)
    return None


def _left_aside(ctx: EventContext) -> str:
    session = ctx.session
    for command in tasks.binding(session):
        last = session.checks.get(command)
        proof = last.proof if last else session.task.start.get(command)
        if proof is None:
            return f"The check `{one_line(command, 200)}` has not passed."
        if proof.status != "passed":
            return checks.describe(proof)
    count = len(session.open_todos) + len(ctx.tree.open_tasks(session.id))
    return f"It has {plural(count, 'open item')}." if count else "It was not finished."


def _resume_after(ctx: EventContext, turn: TurnEnded) -> float | None:
    waiting, delay = ctx.policy.waiting, turn.retry_after_s
    if turn.status != 429 or delay is None or delay > waiting.max_seconds:
        return None
    return delay if ctx.session.spent.resumes < waiting.rate_limit_resumes else None
