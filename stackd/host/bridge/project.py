"""A project's files and commands. After a fault, each method gives the result that claims least."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from stackd.host.bridge.mcp import Json
from stackd.workspace.requests import Workspace

_log = logging.getLogger(__name__)


class Project:
    def __init__(self, root: str) -> None:
        self._workspace = Workspace(root)
        self._in_order = threading.Lock()
        hello = self._workspace.hello()
        self.name: str = hello["project"]
        self.run: Json | None = hello["run"]
        """What `stackd run` has handed over."""

    def scan(self, session: str, at: str = "") -> Json:
        with self._in_order:
            return _attempt(lambda: self._workspace.scan(session, at), lambda _: {})

    def may_write(self, tool: str, text: str) -> bool:
        return bool(self._workspace.may_write(tool, text)["may_write"])

    def step(self, tool: str, text: str, paths: list[str], error: bool) -> Json:
        def missed(_: str) -> Json:
            with suppress(OSError):
                self._workspace.missed_a_step()
            return {"paths": [] if error else paths}

        with self._in_order:
            return _attempt(lambda: self._workspace.step(tool, text, paths, error), missed)

    def save(self, session: str, wanted: Json) -> Json:
        task, protect = wanted["task"], wanted.get("protect", [])
        return _attempt(
            lambda: self._workspace.save(task, session, wanted["at"], protect),
            lambda problem: {"task": task, "notice": f"No checkpoint was saved: {problem}."},
        )

    def annotate(self, task: str, result: Json) -> None:
        given = {"passing": 0, "failing": None, "note": "", **result}
        _attempt(lambda: self._workspace.annotate(task, **given), lambda _: {})

    def check(self, order: Json, cancel: threading.Event) -> Json:
        command = order["command"]
        how = {"task": order.get("task", ""), "report": order.get("report", "")}
        how |= {"start": order.get("why") == "start", "audit": order.get("audit", False)}
        ran = _attempt(
            lambda: self._workspace.check(command, order["timeout_s"], cancel, **how),
            lambda problem: {"command": command, "status": "not_found", "problem": problem},
        )
        return {"command": command, "status": "aborted"} if cancel.is_set() else ran

    def notify(self, command: str, env: dict[str, str]) -> None:
        _attempt(lambda: self._workspace.notify(command, env), lambda _: {})


def _attempt(work: Callable[[], Json], otherwise: Callable[[str], Json]) -> Json:
    try:
        return work()
    except Exception as error:
        _log.exception("The workspace failed")
        return otherwise(f"stackd failed ({error})")
