"""The HTTP routes. docs/protocol.md is their reference."""

import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from aiohttp import web
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from stackd import __version__
from stackd.clock import now_ms
from stackd.core.summary import summarize
from stackd.service import forgetting, intake
from stackd.service.intake import Refused
from stackd.service.stream import Streams
from stackd.service.supervisor import StoreError, Supervisor
from stackd.store import damage
from stackd.store.history import History

_Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
_SESSIONS_LISTED = 100
_DAMAGE_LISTED = 10


class _Forget(BaseModel, extra="forbid"):
    project: str
    session: str | None = None


class Routes:
    def __init__(self, supervisor: Supervisor, stop: Callable[[], object]) -> None:
        self._supervisor = supervisor
        self._stop = stop
        self._started = now_ms()
        self.streams = Streams()
        self.facts: list[Callable[[], dict[str, Any]]] = []
        """Each adds its keys to the status."""
        self.problems: list[Callable[[], list[str]]] = []
        self.receiving = 0
        """How many bodies are on their way in."""
        supervisor.after_commit.append(self.streams.publish)
        self._table: dict[str, tuple[str, _Handler]] = {
            "/v1/events": ("POST", self._events),
            "/v1/status": ("GET", self._status),
            "/v1/tools": ("GET", self._tools),
            "/v1/sessions": ("GET", self._sessions),
            "/v1/stream": ("GET", self.streams.serve),
            "/v1/forget": ("POST", self._forget),
            "/v1/stop": ("POST", self._stop_soon),
        }

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            if request.path not in self._table:
                raise Refused(f"Unknown route. There are {', '.join(self._table)}.", 404)
            method, handler = self._table[request.path]
            if request.method != method:
                raise Refused(f"{request.path} takes {method}.", 405)
            return await handler(request)
        except Refused as refusal:
            return _json({"error": str(refusal)}, refusal.status)
        except StoreError as error:
            return _json({"error": str(error)}, 503)
        except sqlite3.Error as error:
            return _json({"error": str(self._supervisor.store_failed(error))}, 503)

    async def _body(self, request: web.BaseRequest) -> bytes:
        if (request.content_length or 0) > intake.MAX_BYTES:
            raise Refused(intake.TOO_LARGE, 413)
        self.receiving += 1
        try:
            body = bytearray()
            while chunk := await request.content.readany():
                body += chunk
                if len(body) > intake.MAX_BYTES:
                    raise Refused(intake.TOO_LARGE, 413)
            return bytes(body)
        except (web.RequestPayloadError, ConnectionError):
            raise Refused("Malformed request: its body is cut off or wrongly encoded.") from None
        finally:
            self.receiving -= 1

    async def _events(self, request: web.BaseRequest) -> web.Response:
        dry = request.query.get("dry", "0") if request.query_string else "0"
        if dry not in ("0", "1"):
            raise Refused("dry must be 0 or 1.")
        event = intake.parse(await self._body(request))
        reply = self._supervisor.ask(event) if dry == "1" else self._supervisor.handle(event)
        return _json(reply)

    async def _status(self, request: web.BaseRequest) -> web.Response:
        supervisor = self._supervisor
        supervisor.policies.of(_project(request) or "", look=True)
        problems = [*supervisor.policies.problems(), *supervisor.mirrors.failures.values()]
        if aside := supervisor.database.set_aside:
            problems.append(f"The database was corrupt, and is kept as {aside}.")
        problems += damage.kept(supervisor.database.sql, since=self._started)[-_DAMAGE_LISTED:]
        problems += [problem for source in self.problems for problem in source()]
        failure = supervisor.write_failure()
        problems += [failure] if failure else []
        facts = {key: value for source in self.facts for key, value in source().items()}
        return _json(
            {**facts, "paused": supervisor.paused, "writable": not failure, "problems": problems}
        )

    async def _tools(self, request: web.BaseRequest) -> web.Response:
        current = self._supervisor.policies.of(_project(request) or "", look=True)
        return _json({"version": __version__, "profile": current.rules.policy.tools.profile})

    async def _sessions(self, request: web.BaseRequest) -> web.Response:
        limit = request.query.get("limit", str(_SESSIONS_LISTED))
        if not (limit.isdecimal() and len(limit) < 10):
            raise Refused("limit must be a whole number.")
        supervisor, listed = self._supervisor, []
        for row in History(supervisor.database.sql).sessions(_project(request), int(limit)):
            rules = supervisor.policies.of(row.project).rules
            look = partial(summarize, session_id=row.id, rules=rules)
            listed.append(supervisor.projects.read(row.project, look))
        return _json(listed, keep_nulls=True)

    async def _forget(self, request: web.BaseRequest) -> web.Response:
        try:
            what = _Forget.model_validate_json(await self._body(request))
        except ValidationError as error:
            raise Refused(intake.cause(error)) from None
        return _json({"sessions": forgetting.forget(self._supervisor, what.project, what.session)})

    async def _stop_soon(self, request: web.BaseRequest) -> web.Response:
        self._stop()
        return _json({})


def _project(request: web.BaseRequest) -> str | None:
    project = request.query.get("project")
    if project and ("\0" in project or project.encode(errors="replace").decode() != project):
        raise Refused("project must be a path.")
    return project


def _json(value: object, status: int = 200, keep_nulls: bool = False) -> web.Response:
    body = to_json(value, exclude_none=not keep_nulls)
    return web.Response(body=body, status=status, content_type="application/json")
