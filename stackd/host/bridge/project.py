"""A project's files and commands. After a fault, no method reports a pass or unchanged files."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from stackd.host.bridge.mcp import Json
from stackd.workspace.requests import Workspace

_PATIENCE_S = 30
"""How long the host is kept waiting, once in each outage. A first scan can take many seconds."""
_SAVE_S = 300
_AUDITED_RUNS = 6
"""A check whose own files have changed may be run this often."""
_STUCK = "the project's files do not answer"
_log = logging.getLogger(__name__)


class Project:
    def __init__(
        self, root: str, warn: Callable[[str], None], patience: float = _PATIENCE_S
    ) -> None:
        self._workspace = Workspace(root)
        self._warn, self._patience = warn, patience
        self._in_order = threading.Lock()
        self._overdue: threading.Thread | None = None
        hello = self._workspace.hello()
        self.name: str = hello["project"]
        self.run: Json | None = hello["run"]
        """What `stackd run` has handed over."""

    def scan(self, session: str, at: str = "") -> Json:
        with self._in_order:
            return self._attempt(lambda: self._workspace.scan(session, at), lambda _: {})

    def may_write(self, tool: str, text: str) -> bool:
        return bool(self._workspace.may_write(tool, text)["may_write"])

    def step(self, tool: str, text: str, paths: list[str], error: bool) -> Json:
        def missed(_: str) -> Json:
            with suppress(OSError):
                self._workspace.missed_a_step()
            return {"paths": [] if error else paths}

        with self._in_order:
            return self._attempt(lambda: self._workspace.step(tool, text, paths, error), missed)

    def save(self, session: str, wanted: Json) -> Json:
        task, protect = wanted["task"], wanted.get("protect", [])
        return self._attempt(
            lambda: self._workspace.save(task, session, wanted["at"], protect),
            lambda problem: {"task": task, "notice": f"No checkpoint was saved: {problem}."},
            _SAVE_S,
        )

    def annotate(self, task: str, result: Json) -> None:
        given = {"passing": 0, "failing": None, "note": "", **result}
        self._attempt(lambda: self._workspace.annotate(task, **given), lambda _: {})

    def check(self, order: Json, cancel: threading.Event) -> Json:
        command, seconds = order["command"], order["timeout_s"]
        how = {"task": order.get("task", ""), "report": order.get("report", "")}
        how |= {"start": order.get("why") == "start", "audit": order.get("audit", False)}
        ran = self._attempt(
            lambda: self._workspace.check(command, seconds, cancel, **how),
            lambda problem: {"command": command, "status": "not_found", "problem": problem},
            seconds * (_AUDITED_RUNS if how["audit"] else 1),
        )
        return {"command": command, "status": "aborted"} if cancel.is_set() else ran

    def notify(self, command: str, env: dict[str, str]) -> None:
        self._attempt(lambda: self._workspace.notify(command, env), lambda _: {})

    def _attempt(
        self, work: Callable[[], Json], otherwise: Callable[[str], Json], seconds: float = 0
    ) -> Json:
        """While some work is overdue, as on a lost network drive, no more is begun."""
        if self._overdue and self._overdue.is_alive():
            return otherwise(_STUCK)
        results: list[Json] = []

        def run() -> None:
            try:
                results.append(work())
            except Exception as error:
                _log.exception("The workspace failed")
                results.append(otherwise(f"stackd failed ({error})"))

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join(min(seconds + self._patience, threading.TIMEOUT_MAX))
        if results:
            return results[0]
        self._overdue = thread
        self._warn(f"The files in {self.name} do not answer. No check can pass until they do.")
        return otherwise(_STUCK)
