"""Playing recorded events through the core, as the daemon does."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Any

from stackd.config import layers, models
from stackd.core.engine import step
from stackd.events.inbound import Event, SessionOpened
from stackd.events.outbound import Decision, Reply
from stackd.lab.recordings.recording import Recording
from stackd.policy.environment import VARIABLES
from stackd.policy.model import Policy
from stackd.redact import redact_event
from stackd.session.project import Project
from stackd.session.rules import Rules
from stackd.store import schema
from stackd.store.state import StoredProject, add_project

_SPILL_EVERY = 2000
_SESSIONS_KEPT = 16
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


class _Scratch:
    """A log may hold any number of sessions, so their state goes to a temporary database."""

    def __init__(self) -> None:
        self._sql = sqlite3.connect("")
        schema.migrate(self._sql)
        self._sql.execute("CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID")
        self._loaded: dict[str, StoredProject] = {}
        self._events = 0

    def project_for(self, event: Event) -> Project | None:
        """None for an event that has been delivered before."""
        key = "\n".join((event.project, event.session, event.id))
        if not self._sql.execute("INSERT OR IGNORE INTO seen VALUES (?)", (key,)).rowcount:
            return None
        self._events += 1
        if self._events % _SPILL_EVERY == 0:
            self._spill(event.project)
        if event.project not in self._loaded:
            add_project(self._sql, event.project)
            self._loaded[event.project] = StoredProject(self._sql, event.project)
        return self._loaded[event.project].project

    def _spill(self, current: str) -> None:
        for stored in self._loaded.values():
            stored.save(now=0)
            stored.sessions.trim(_SESSIONS_KEPT)
        self._loaded = {path: s for path, s in self._loaded.items() if path == current}

    def close(self) -> None:
        self._sql.close()


class Player:
    """One recording under one variant."""

    def __init__(self, variant: Variant, single: bool) -> None:
        self._variant = variant
        self._rules = variant.rules()
        self._state = _Memory() if single else _Scratch()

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
