"""Playing recorded events through the core, as the daemon does."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, pairwise
from typing import Any

from stackd.config import layers, models
from stackd.core.engine import step
from stackd.events.inbound import CheckFinished, Event, SessionOpened
from stackd.events.outbound import Decision, Order, Reply, RunCheck
from stackd.lab.recordings.recording import Recording
from stackd.lab.scratch import Scratch
from stackd.policy.environment import VARIABLES
from stackd.policy.model import Policy
from stackd.redact import redact_event
from stackd.session.project import Project
from stackd.session.rules import Rules

_POLICIES_KEPT = 16


class Variant:
    """A way to decide: the policy in force, with some keys changed."""

    def __init__(
        self, policy: Policy, changes: dict[str, Any] | None = None, *, fixed: bool = False
    ) -> None:
        """`policy` holds until a recording names its own, or throughout if it is `fixed`."""
        self._changes = changes or {}
        self._policy, self._fixed = policy, fixed
        self._rules: dict[str, Rules] = {}
        self.warnings: dict[str, None] = {}

    def rules(self, recorded: Policy | None = None) -> Rules:
        base = self._policy if self._fixed or recorded is None else recorded
        if base.revision not in self._rules:
            if len(self._rules) >= _POLICIES_KEPT:
                self._rules.clear()
            policy = layers.laid_over(base, self._changes) if self._changes else base
            reader, problems = models.reader(policy)
            self.warnings |= dict.fromkeys(problems)
            self._rules[base.revision] = Rules(policy, reader)
        return self._rules[base.revision]

    def note_overrides(self, event: SessionOpened) -> None:
        for name in event.env:
            if (key := VARIABLES.get(name.upper())) in self._changes:
                self.warnings[f"Where a session had {name} set, that wins over {key}."] = None


class _InMemoryState:
    """The state of a recording that holds one session."""

    def __init__(self) -> None:
        self._project: Project | None = None

    def project_for(self, event: Event) -> Project | None:
        self._project = self._project or Project(event.project)
        return self._project

    def close(self) -> None:
        self._project = None


class Player:
    """One recording under one variant."""

    def __init__(self, variant: Variant, single: bool) -> None:
        self._variant = variant
        self._rules = variant.rules()
        self._state = _InMemoryState() if single else Scratch()
        self._answers_all_checks: set[str] = set()
        """Sessions whose recording has an answer to every check."""
        self._results: dict[str, CheckFinished] = {}
        self._invented_results = 0

    def adopt(self, policy: Policy) -> None:
        self._rules = self._variant.rules(policy)

    def answer(self, event: Event) -> Reply:
        if event.type == "session.opened":
            self._variant.note_overrides(event)
        project = self._state.project_for(event)
        return step(project, event, self._rules) if project else Reply()

    def decide(self, event: Event, after: Event | None) -> list[Decision]:
        """The event's decisions. `after` is the recording's next event, if it has one.

        stackd 0.1 ran fewer checks, so its logs lack some answers. Each is taken to be the check's
        last result.
        """
        if event.type == "session.opened" and event.can:
            self._answers_all_checks.add(event.session)
        if event.type == "check.finished":
            self._results[event.command] = event
        sent_again = after and after.type == "turn.ended" and not after.unsaved
        if event.type == "turn.ended" and not sent_again:
            # Under another policy this stop may need its checkpoint, which never comes.
            event = event.model_copy(update={"unsaved": False})
        reply = self.answer(event)
        decided = reply.decisions
        while event.session not in self._answers_all_checks and _check_has_no_answer(
            order := reply.order, after
        ):
            assert isinstance(order, RunCheck)
            last = self._results.get(order.command)
            result = dict(last) if last else {"command": order.command, "status": "failed"}
            self._invented_results += 1
            own = {
                "id": f"{event.id[:180]}+{self._invented_results}",
                "ref": order.ref,
                "at": event.at,
            }
            place = {"project": event.project, "session": event.session}
            reply = self.answer(CheckFinished.model_validate(result | own | place))
            decided += reply.decisions
        return decided

    def close(self) -> None:
        self._state.close()


def _check_has_no_answer(order: Order | None, after: Event | None) -> bool:
    if not isinstance(order, RunCheck) or order.why == "due":
        return False
    answer = after if isinstance(after, CheckFinished) else None
    return not (answer and (answer.ref, answer.command) == (order.ref, order.command))


def play(
    recording: Recording, variants: list[Variant]
) -> Iterator[tuple[Event, list[list[Decision]]]]:
    """Each event, with the decisions that it brings under each variant."""
    with ExitStack() as stack:
        players = [stack.enter_context(closing(Player(v, recording.single))) for v in variants]
        for entry, following in pairwise(chain(recording.entries, [None])):
            if isinstance(entry, Policy):
                for player in players:
                    player.adopt(entry)
            elif entry is not None:
                event, after = (
                    redact_event(entry),
                    None if isinstance(following, Policy) else following,
                )
                yield event, [player.decide(event, after) for player in players]


def decisions(recordings: Iterable[Recording], variant: Variant) -> Iterator[Decision]:
    for recording in recordings:
        for _, (decided,) in play(recording, [variant]):
            yield from decided
