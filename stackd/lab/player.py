"""Playing recorded events through the core, as the daemon does."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Any

from stackd.config import layers, models
from stackd.core.engine import step
from stackd.events.inbound import Event, SessionOpened
from stackd.events.outbound import Decision, Reply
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


class _Memory:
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
        self._state = _Memory() if single else Scratch()

    def adopt(self, policy: Policy) -> None:
        self._rules = self._variant.rules(policy)

    def answer(self, event: Event) -> Reply:
        if event.type == "session.opened":
            self._variant.note_overrides(event)
        project = self._state.project_for(event)
        return step(project, event, self._rules) if project else Reply()

    def close(self) -> None:
        self._state.close()


def play(
    recording: Recording, variants: list[Variant]
) -> Iterator[tuple[Event, list[list[Decision]]]]:
    """Each event, with the decisions that it brings under each variant."""
    with ExitStack() as stack:
        players = [stack.enter_context(closing(Player(v, recording.single))) for v in variants]
        for entry in recording.entries:
            if isinstance(entry, Policy):
                for player in players:
                    player.adopt(entry)
            else:
                event = redact_event(entry)
                yield event, [player.answer(event).decisions for player in players]


def decisions(recordings: Iterable[Recording], variant: Variant) -> Iterator[Decision]:
    for recording in recordings:
        for _, (decided,) in play(recording, [variant]):
            yield from decided
