"""The daemon's side of a fleet. A decision goes into the outbox, and waits for no broker."""

import asyncio
import logging
import re
import secrets
import socket
from functools import partial
from typing import Any

from stackd import __version__
from stackd.core.summary import state_of
from stackd.fleet.messages import Published, SessionLine, Status, project_name
from stackd.fleet.outbox import Outbox
from stackd.policy.fleet import Fleet
from stackd.service.remote import Remote
from stackd.service.supervisor import Handled, Supervisor
from stackd.session.event_context import digest
from stackd.session.project import Project
from stackd.session.state import Session
from stackd.store import damage
from stackd.store.history import History

log = logging.getLogger(__name__)

_SESSIONS_LISTED = 100


class Member:
    def __init__(self, supervisor: Supervisor) -> None:
        self._outbox = Outbox(supervisor.database.sql, self._keep_aside)
        self.outbox_filled, self.status_changed = asyncio.Event(), asyncio.Event()
        self.trouble = ""
        self.refused: dict[str, str] = {}
        self._supervisor = supervisor
        self._remote = Remote(supervisor)
        self._fleet, self._name = Fleet(), ""
        self._task: asyncio.Task[None] | None = None
        self._lines: dict[tuple[str, str], SessionLine] = {}
        supervisor.in_transaction.append(self._enqueue)
        supervisor.after_commit.append(self._update_status)
        supervisor.after_forgetting.append(self._refresh_project)
        supervisor.policies.on_load.append(self._follow_policy)
        self._follow_policy()

    @property
    def outbox(self) -> Outbox:
        # The database that replaces a corrupt one numbers its rows from 1 again.
        if self._outbox.sql is not self._supervisor.database.sql:
            self._outbox = Outbox(self._supervisor.database.sql, self._keep_aside)
        return self._outbox

    def facts(self) -> dict[str, Any]:
        state = {"broker": self._fleet.broker, "id": self._name, "trouble": self.trouble}
        return {"fleet": state | {"connected": not self.trouble}} if self._fleet.broker else {}

    def problems(self) -> list[str]:
        if not self.refused:
            return []
        topics = ", ".join(f"{topic} ({why})" for topic, why in sorted(self.refused.items()))
        return [f"The broker refuses {topics}. Check its ACL. Unsent messages wait in the outbox."]

    def _keep_aside(self, row: dict[str, object]) -> None:
        log.error("%s", damage.keep_aside(self._supervisor.database.sql, "outbox", row))

    async def close(self) -> None:
        await _end(self._task)

    def status(self, name: str, online: bool) -> Status:
        projects, lines = self._supervisor.projects, {}
        for row in History(self._supervisor.database.sql).sessions(limit=_SESSIONS_LISTED):
            key = (row.project, row.id)
            if row.parent is None and key not in self._lines:
                lines[key] = projects.read(row.project, partial(_line_of, row.id))
            elif row.parent is None:
                lines[key] = self._lines[key]
        self._lines = lines
        return Status(
            id=name,
            online=online,
            version=__version__,
            paused=self._supervisor.paused,
            allow_control=self._fleet.allow_control,
            allow_events=self._fleet.allow_events,
            sessions=list(lines.values()),
        )

    def answer(self, leaf: str, payload: bytes) -> bytes:
        if leaf == "control":
            self.status_changed.set()
        return self._remote.answer(self._fleet, leaf, payload)

    def _follow_policy(self) -> None:
        fleet = self._supervisor.policies.user.fleet
        if fleet != self._fleet:
            self._fleet, self.trouble, self._lines = fleet, "connecting", {}
            self._task = asyncio.create_task(self._run(fleet, self._task))

    async def _run(self, fleet: Fleet, earlier: asyncio.Task[None] | None) -> None:
        await _end(earlier)
        if not fleet.broker:
            return
        # Only a daemon that has a broker pays for importing the client.
        from stackd.fleet import link

        try:
            self._name = fleet.id or self._stored_id()
            await link.keep_up(self, fleet, self._name)
        except Exception:
            self.trouble = "the connection failed for good; see the daemon's log"
            log.exception("The fleet connection failed")

    def _stored_id(self) -> str:
        database = self._supervisor.database
        if not (name := database.setting("fleet.id", "[a-z0-9-]{1,40}-[0-9a-f]{6}")):
            machine = re.sub(r"[^a-z0-9-]", "", socket.gethostname().lower().partition(".")[0])
            name = f"{machine[:40] or 'stackd'}-{secrets.token_hex(3)}"
            database.set_setting("fleet.id", name)
        return name

    def _enqueue(self, handled: Handled) -> None:
        if not self._fleet.broker:
            return
        event = handled.event
        for place, decision in enumerate(handled.reply.decisions):
            name = digest(f"{event.project} {event.session} {event.id} {place}", 12)
            payload = Published.of(decision, name, event.project).model_dump_json()
            for leaf in ("decisions", "outcomes") if decision.outcome else ("decisions",):
                self.outbox.add(leaf, payload, self._fleet.outbox)
            self.outbox_filled.set()

    def _update_status(self, handled: Handled) -> None:
        if not self._fleet.broker:
            return
        project, name = handled.project, handled.event.session
        session = project.sessions.get(name)
        known = self._lines.get((project.path, name))
        if session is None or session.parent:
            # The event bears on other sessions than its own.
            if session is None or handled.reply.decisions:
                self._refresh_project(project.path)
        elif known != (line := _line(project, session)):
            if not self.trouble or known:
                self._lines[project.path, name] = line
            self.status_changed.set()

    def _refresh_project(self, path: str) -> None:
        self._lines = {key: line for key, line in self._lines.items() if key[0] != path}
        self.status_changed.set()


def _line_of(session: str, project: Project) -> SessionLine:
    return _line(project, project.sessions[session])


def _line(project: Project, session: Session) -> SessionLine:
    return SessionLine(
        project=project_name(project.path),
        session=session.id,
        state=state_of(session),
        outcome=session.ending.outcome if session.ending else None,
        proof=session.ending.proof if session.ending else None,
        reason=session.ending.reason if session.ending else "",
        paused=project.is_paused(session),
        continuations=session.spent.continuations,
    )


async def _end(task: asyncio.Task[None] | None) -> None:
    # aiomqtt can turn a cancellation into an error of its own, after which the link would retry.
    while task and not task.done():
        task.cancel()
        await asyncio.wait([task], timeout=3)
