"""The facts that the stop decision reads, and the answers that it can give."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from stackd.core import limits, progress
from stackd.events.inbound import TurnEnded
from stackd.events.outbound import Action, Outcome
from stackd.frames.drawing import name
from stackd.frames.frame import Frame
from stackd.policy.model import Policy
from stackd.scoring.verdict import score_pop
from stackd.session import advice, checks, moves, work
from stackd.session.scene import Scene
from stackd.session.state import CheckResult, Ending, Goal
from stackd.text import one_line, plural
from stackd.words.reader import Reading

_TEST_FAILURE = re.compile(r"fail|error|not ok|assert|[✗✘✕×]", re.IGNORECASE)


class Verdict(NamedTuple):
    action: Action
    reason: str
    summary: str
    outcome: Outcome | None = None


class Check(NamedTuple):
    """Run this, and decide again."""

    command: str


class Complete(NamedTuple):
    """Pop this frame as completed, and decide again."""

    frame: Frame


@dataclass(frozen=True)
class Situation:
    policy: Policy
    turn: TurnEnded
    reading: Reading
    goal: Goal
    root: Frame
    work: work.Work
    next: Frame | None
    tally: progress.Tally
    paused: bool
    said_stop: bool
    consult: bool
    late: bool
    waited: bool
    ending: Ending | None
    """An earlier end, other than done, that the user has not yet answered."""
    resume_after_s: float | None
    proven: Frame | None
    due: str | None
    failing: tuple[str, CheckResult] | None
    broken: str | None
    checks_pass: bool
    task_checked: bool
    failed: list[Frame]
    limit: str | None
    continuations: int
    may_nudge: bool

    @property
    def unfinished(self) -> bool:
        return self.turn.finish == "length" or self.reading.kind == "continuing"

    @property
    def made_up_for(self) -> bool:
        """Only a check given with the task proves it. The policy's may have passed all along."""
        return self.checks_pass and self.task_checked and self.root.status != "failed"

    @property
    def only_tests_fail(self) -> bool:
        """A silent check fails alike until the last edit, so its sameness says nothing."""
        if self.work.open or not self.failing:
            return False
        return bool(_TEST_FAILURE.search(self.failing[1].output))

    @property
    def unmet_reason(self) -> str:
        if self.failing:
            return "check_failed"
        if self.work.open:
            return "open_frames" if self.work.frames else "open_todos"
        return "cut_off" if self.turn.finish == "length" else "announced_step"

    @property
    def unmet(self) -> str:
        if self.failing:
            return checks.describe(*self.failing)
        if self.next:
            return f"{plural(len(self.work.frames), 'frame')} still open; next: {name(self.next)}."
        if todos := self.work.todos:
            return f'{plural(len(todos), "todo")} still open; next: "{one_line(todos[0].text)}".'
        if self.turn.finish == "length":
            return "The reply was cut off."
        return "The reply announced a step and did not take it."


def observe(scene: Scene, turn: TurnEnded) -> Situation:
    session, left = scene.session, work.survey(scene)
    frame, upcoming = moves.own(scene), work.next_frame(scene, left)
    users = checks.binding(session)
    # A frame's check is worth running only once nothing below the frame is open.
    framed = [frame.check] if frame is upcoming and frame.check else []
    command = checks.first_unproven(session, framed + users)
    found = checks.result(session, command) if command else None
    failing = (command, found) if command and found else None
    tally = progress.tally(session, found)
    ending = session.ending
    return Situation(
        policy=scene.policy,
        turn=turn,
        reading=session.unanswered or scene.rules.reader.stop(turn.text or ""),
        goal=session.goal,
        root=moves.root(scene),
        work=left,
        next=upcoming,
        tally=tally,
        paused=scene.paused,
        said_stop=scene.paused and session.paused == "words",
        consult=session.consult,
        late=scene.late,
        waited=scene.answer is not None,
        ending=ending if ending and ending.outcome != "done" and ending.binds else None,
        resume_after_s=_resume_after(scene, turn),
        proven=frame if framed and _completes(scene) else None,
        due=None if found else command,
        failing=failing,
        broken=_broken(*failing, left) if failing and command in users else None,
        checks_pass=bool(users) and not checks.first_unproven(session, users),
        task_checked=bool(session.env_check or session.task_checks),
        failed=[scene.tree[key] for key in session.goal.failed if key in scene.tree],
        limit=limits.reached(session.spent, scene.policy.limits),
        continuations=session.spent.continuations,
        may_nudge=not session.progress.nudged or tally.progressed,
    )


def _completes(scene: Scene) -> bool:
    scores = score_pop(advice.signals(scene), scene.policy)
    threshold = scene.policy.autonomy.pop_threshold
    # However low the threshold is set, only a passing check completes a frame.
    return (
        scene.may_act
        and checks.passes(scene.session, moves.own(scene).check)
        and any(s.name == "goal_completion" and s.value >= threshold for s in scores)
    )


def _broken(command: str, found: CheckResult, left: work.Work) -> str | None:
    """A missing command may be a script that the open work has yet to write."""
    if found.status == "timeout" or (found.status == "not_found" and not left.open):
        return checks.describe(command, found)
    return None


def _resume_after(scene: Scene, turn: TurnEnded) -> float | None:
    waiting, delay = scene.policy.waiting, turn.retry_after_s
    if turn.status != 429 or delay is None or delay > waiting.max_seconds:
        return None
    return delay if scene.session.spent.resumes < waiting.rate_limit_resumes else None
