"""Handles each event, from the socket or the fleet, in one synchronous transaction."""

import logging
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from stackd.clock import now_ms
from stackd.core.engine import step
from stackd.events.inbound import WHOLE_PROJECT, Event, Steered
from stackd.events.outbound import Notice, Reply
from stackd.redact import redact_event
from stackd.service.mirrors import Mirrors
from stackd.service.notices import Warnings
from stackd.service.policies import Policies
from stackd.service.projects import Projects
from stackd.session.project import Project
from stackd.session.rules import Rules
from stackd.store import journal
from stackd.store.database import Database, is_corrupt
from stackd.store.history import History
from stackd.store.state import StoredProject, add_project

log = logging.getLogger(__name__)

# Before these events, policies and the mirror are checked for a change that was just saved.
_REREAD_FILES_AT = ("session.opened", "user.message", "user.command", "tool.called", "turn.ended")
_PAUSED = "paused"
_FAILED_ON_EVENT = "stackd failed on an event and left it out. The daemon's log has the details."


class StoreError(Exception):
    """The event could not be recorded, so it has not happened."""


class Handled(NamedTuple):
    event: Event
    reply: Reply
    project: Project
    rules: Rules


class Supervisor:
    def __init__(self, database: Database, policies: Policies) -> None:
        self.database = database
        self.policies = policies
        self.projects = Projects(database)
        self.mirrors = Mirrors(database, self.projects)
        self.in_transaction: list[Callable[[Handled], object]] = []
        """What these write through `database.sql` is committed with the event, or not at all."""
        self.after_commit: list[Callable[[Handled], object]] = []
        self.after_forgetting: list[Callable[[str], object]] = []
        """Called with a project's path after some of its sessions are deleted."""
        self._warnings = Warnings()
        self._store_error = ""

    def handle(self, event: Event) -> Reply:
        """Decide, record and answer. Raises only StoreError."""
        try:
            return self.projects.use(event.project, lambda: self._handle(event))
        except Exception as error:
            return self._failed(event, error)
        finally:
            self.projects.trim()

    def ask(self, event: Event) -> Reply:
        """What `handle` would answer, from a copy of the state that is then thrown away."""
        try:
            return self.projects.use(event.project, lambda: self._try_out(event))
        except Exception as error:
            return self._failed(event, error)

    def _try_out(self, event: Event) -> Reply:
        self.projects.get(event.project)  # Its rows are checked at its first use.
        rules = self.policies.of(event.project, look=True).rules
        with self.database.trial():
            copy = StoredProject(self.database.sql, event.project)
            return step(copy.project, redact_event(_stamped(event, now_ms())), rules)

    @property
    def paused(self) -> bool:
        """Whether the fleet has paused all projects. False once its policy lets no one resume."""
        user = self.policies.of("")
        fleet = user.rules.policy.fleet
        steered = user.broken or bool(fleet.broker and fleet.allow_control)
        return steered and self.database.setting(_PAUSED, "pause|resume") == "pause"

    def steer_all(self, action: Literal["pause", "resume"]) -> None:
        """Pause or resume every project, and those that are first seen later."""
        try:
            self.database.set_setting(_PAUSED, action)
            known = History(self.database.sql).projects()
        except sqlite3.Error as error:
            raise self.store_failed(error) from error
        for path in known:
            self.handle(_steered(path, action))

    def store_failed(self, error: sqlite3.Error) -> StoreError:
        log.error("The store failed: %s", error)
        if is_corrupt(error):
            self.projects.clear()
            try:
                self.database.start_afresh()
            except (OSError, sqlite3.Error):
                log.exception("Cannot replace the corrupt database")
        self._store_error = f"stackd cannot write to {self.database.path}: {error}"
        return StoreError(self._store_error)

    def write_failure(self) -> str:
        """Why the store last failed, if it still cannot be written."""
        if self._store_error:
            with suppress(sqlite3.Error):
                self.database.set_setting("written", str(now_ms()))
                self._store_error = ""
        return self._store_error

    def _handle(self, event: Event) -> Reply:
        path, now = event.project, now_ms()
        event = redact_event(_stamped(event, now))
        look = event.type in _REREAD_FILES_AT
        current = self.policies.of(path, look)
        if self.projects.is_new(path, event.session) and self.paused:
            self._commit(_steered(path, "pause"), current.rules, now)
        if _follows_a_command(event, self.projects.get(path).project):
            self.mirrors.restore(path)
        if look:
            self._apply_mirror_changes(event, current.rules, now)
        reply = self._commit(event, current.rules, now, current.problems)
        if event.type == "turn.ended" or any(d.outcome for d in reply.decisions):
            self.mirrors.flush(path)
        if (failure := self.mirrors.failures.get(path)) and self._is_shown_to_user(event):
            reply.notices += self._warnings.once(path, event.session, failure)
        if path in self.projects.pending_notices and self._is_shown_to_user(event):
            said = self.projects.pending_notices.pop(path)
            more = f" And {len(said) - 1} more: `stackd doctor` lists them." if said[1:] else ""
            reply.notices.append(Notice(level="warning", text=said[0] + more))
        return reply

    def _apply_mirror_changes(self, cause: Event, rules: Rules, now: int) -> None:
        for event in self.mirrors.before(cause.project):
            try:
                self._commit(redact_event(event.model_copy(update={"at": cause.at})), rules, now)
            except Exception as error:
                self.projects.drop(cause.project)
                self.mirrors.pending_notices.pop(cause.project, None)
                self._failed(event, error)

    def _commit(
        self, event: Event, rules: Rules, now: int, problems: list[str] | None = None
    ) -> Reply:
        sql, path = self.database.sql, event.project
        with self.database.transaction():
            if path not in self.projects:
                add_project(sql, path)
            stored = self.projects.get(path)
            if (earlier := journal.earlier_reply(sql, stored.id, event)) is not None:
                return earlier.model_copy(update={"order": None}) if event.late else earlier
            reply = step(stored.project, event, rules)
            if problems is not None and self._is_shown_to_user(event):
                problems = [*problems, *self.mirrors.pending_notices.pop(path, ())]
                reply.notices += self._warnings.not_yet_given(path, event.session, problems)
            if stored.revision != rules.policy.revision:
                journal.keep_policy(sql, rules.policy)
                stored.revision = rules.policy.revision
            seq = journal.record(sql, stored.id, event, reply, rules.policy.revision, now)
            stored.save(now, (event.session, seq))
            handled = Handled(event, reply, stored.project, rules)
            for listener in self.in_transaction:
                _call(listener, handled, sqlite3.Error)
        if stored.unmirrored and path not in self.mirrors.failures:
            self.mirrors.behind.add(path)
        for listener in self.after_commit:
            _call(listener, handled)
        return reply

    def _is_shown_to_user(self, event: Event) -> bool:
        """Whether a person would see a notice in the reply."""
        if event.late or event.session == WHOLE_PROJECT or event.type == "steered":
            return False
        session = self.projects.get(event.project).sessions.get(event.session)
        return session is not None and session.parent is None

    def _failed(self, event: Event, error: Exception) -> Reply:
        if isinstance(error, sqlite3.Error):
            raise self.store_failed(error) from error
        log.error("Core exception on %s %s", event.type, event.id, exc_info=error)
        return Reply(
            text=_FAILED_ON_EVENT if event.type in ("tool.called", "user.command") else None,
            notices=self._warnings.once(event.project, event.session, _FAILED_ON_EVENT),
        )


def _follows_a_command(event: Event, project: Project) -> bool:
    """Whether a command has just run. If the mirror is gone, it did that, and not the user."""
    if event.type == "step.finished":
        return event.tool not in ("read", "search", "todo") and not event.read_only
    if event.type in ("check.finished", "wait.finished"):
        return True
    # A command that Esc cut off is reported only after its turn.
    if event.type == "turn.ended":
        session = project.sessions.get(event.session)
        return session is not None and session.running
    return False


def _stamped(event: Event, now: int) -> Event:
    late = event.late or (event.expires is not None and now > event.expires)
    return event.model_copy(update={"at": event.at or now, "late": late})


def _steered(path: str, action: Literal["pause", "resume"]) -> Steered:
    name = os.urandom(12).hex()
    return Steered(id=name, project=path, session=WHOLE_PROJECT, action=action, at=now_ms())


def _call(listener: Callable[[Handled], object], handled: Handled, *fatal: type[Exception]) -> None:
    try:
        listener(handled)
    except fatal:
        raise
    except Exception:
        log.exception("A listener failed on %s %s", handled.event.type, handled.event.id)
