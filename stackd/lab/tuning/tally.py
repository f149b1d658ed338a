"""Counting a policy's hits and false alarms on labelled history."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

from stackd.events.outbound import Decision
from stackd.lab.player import Variant, play
from stackd.lab.recordings.recording import Label, Recording

# Labels of where a loop starts are good to a few steps. An earlier flag is a false alarm that
# happened to be followed by a loop.
EARLY_STEPS = 3


@dataclass
class Course:
    """What one policy decided in one session."""

    flagged_at: int | None = None
    pushed: bool = False
    outcome: str | None = None

    def add(self, decision: Decision) -> None:
        if decision.reason == "stagnation" and self.flagged_at is None:
            self.flagged_at = decision.step
        self.pushed |= decision.action == "push"
        self.outcome = decision.outcome or self.outcome


@dataclass
class Tally:
    sessions: int = 0
    good: int = 0
    """Sessions that were resolved, or ended as done."""
    good_flagged: int = 0
    good_pushed: int = 0
    moving: int = 0
    """Unresolved runs that are labelled as never going in circles."""
    moving_flagged: int = 0
    stuck: int = 0
    delays: list[int] = field(default_factory=list)
    """For each stuck run that was caught, how many steps late."""
    actions: Counter[str] = field(default_factory=Counter)

    def add(self, course: Course, label: Label) -> None:
        flagged = course.flagged_at
        self.sessions += 1
        if label.stuck_from is not None:
            self.stuck += 1
            if flagged is not None and flagged >= label.stuck_from - EARLY_STEPS:
                self.delays.append(max(0, flagged - label.stuck_from))
        elif label.resolved:
            self.good += 1
            self.good_flagged += flagged is not None
            self.good_pushed += course.pushed
        elif label.judged:
            self.moving += 1
            self.moving_flagged += flagged is not None

    @property
    def caught(self) -> int:
        return len(self.delays)

    @property
    def late(self) -> float | None:
        return median(self.delays) if self.delays else None


def tallies(recordings: Iterable[Recording], variants: list[Variant]) -> list[Tally]:
    """A session without a label is good if it took a step and, under the first variant, is done."""
    counted = [Tally() for _ in variants]
    for recording in recordings:
        courses: dict[str, list[Course]] = defaultdict(lambda: [Course() for _ in variants])
        worked: set[str] = set()
        for event, decided in play(recording, variants):
            if event.type == "step.finished":
                worked.add(event.session)
            for place, decisions in enumerate(decided):
                for decision in decisions:
                    courses[decision.session][place].add(decision)
                    counted[place].actions[decision.action] += 1
        for session in worked | courses.keys():
            done = session in worked and courses[session][0].outcome == "done"
            for tally, course in zip(counted, courses[session], strict=True):
                tally.add(course, recording.label or Label(done, judged=False, stuck_from=None))
    return counted
