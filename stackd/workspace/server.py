"""Reads the plugin's requests as JSON lines, and answers each from the right thread."""

import fcntl
import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from stackd.workspace.requests import Result, Workspace

_ENDING_S = 3
_LEASE_FD = 3
_NUMBER = (int, float)

Id = int | str
Request = dict[str, Any]


class Server:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._in_order: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._running: dict[threading.Thread, tuple[Id, threading.Event]] = {}
        self._writing = threading.Lock()

    def serve(self) -> None:
        """Answer requests until stdin closes, then end the checks and waits that still run."""
        threading.Thread(target=self._work, daemon=True).start()
        with suppress(OSError):
            for line in sys.stdin.buffer:
                self._receive(line)
        for _, cancel in self._running.values():
            cancel.set()
        done = threading.Event()
        self._in_order.put(done.set)
        if not done.wait(_ENDING_S):
            self._workspace.missed_a_step()
        for thread in self._running:
            if thread.is_alive():
                thread.join(_ENDING_S)

    def _work(self) -> None:
        while True:
            self._in_order.get()()

    def _receive(self, line: bytes) -> None:
        try:
            request = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            return
        match request:
            case {"do": "cancel", "target": target}:
                for name, cancel in self._running.values():
                    if name == target:
                        cancel.set()
            case {"id": int(name) | str(name)}:
                cancel = threading.Event()
                answer = partial(self._answer, name, request, cancel)
                if request.get("do") in ("check", "wait", "save", "annotate"):
                    thread = threading.Thread(target=answer, daemon=True)
                    self._running = {
                        t: job for t, job in self._running.items() if t.is_alive() or not t.ident
                    }
                    self._running[thread] = name, cancel
                    # It starts after the steps that came before it, and holds up none after it.
                    self._in_order.put(thread.start)
                elif request.get("do") in ("step", "scan"):
                    self._in_order.put(answer)
                else:
                    answer()

    def _answer(self, name: Id, request: Request, cancel: threading.Event) -> None:
        reply: dict[str, Any] = {"id": name}
        try:
            reply["result"] = self._carry_out(request, cancel)
        except Exception as error:  # One bad request must not end the process.
            reply["error"] = str(error) or type(error).__name__
            if request.get("do") == "step":
                with suppress(OSError):
                    self._workspace.missed_a_step()
        with self._writing, suppress(OSError):
            sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
            sys.stdout.buffer.flush()

    def _carry_out(self, request: Request, cancel: threading.Event) -> Result:
        workspace, get = self._workspace, partial(_field, request)
        match request.get("do"):
            case "hello":
                leased = {"leased": _lock_lease()} if get("lease", bool, False) else {}
                return workspace.hello() | leased
            case "scan":
                return workspace.scan(get("session", str, ""), get("at", str, ""))
            case "step":
                tool, text = get("tool", str), get("input", str, "")
                return workspace.step(tool, text, get("paths", list, []), get("error", bool, False))
            case "may_write":
                return workspace.may_write(get("tool", str), get("input", str, ""))
            case "check":
                return workspace.check(
                    get("command", str),
                    get("timeout_s", _NUMBER),
                    cancel,
                    task=get("task", str, ""),
                    start=get("why", str, "") == "start",
                    report=get("report", str, ""),
                    audit=get("audit", bool, False),
                )
            case "save":
                task, session = get("task", str), get("session", str, "")
                return workspace.save(task, session, get("at", str), get("protect", list, []))
            case "annotate":
                result = {name: request.get(name) for name in ("passing", "failing")}
                task, number = get("task", str), get("number", int)
                return workspace.annotate(task, number, note=get("note", str, ""), **result)
            case "wait":
                seconds, every_s = get("seconds", _NUMBER), get("every_s", _NUMBER, 1)
                return workspace.wait(get("command", str), seconds, every_s, cancel)
            case "outside":
                return workspace.outside(get("paths", list))
            case "notify":
                return workspace.notify(get("command", str), get("env", dict, {}))
            case unknown:
                raise ValueError(f"unknown request: {unknown!r}")


def _lock_lease() -> bool:
    """Lock the file that the plugin has passed on. The plugin's own descriptor keeps the lock."""
    with suppress(OSError), os.fdopen(_LEASE_FD, "wb") as lease:
        fcntl.flock(lease, fcntl.LOCK_EX)
        return True
    return False


def _field(request: Request, name: str, kind: type | tuple[type, ...], default: Any = None) -> Any:
    value = default if request.get(name) is None else request[name]
    if not isinstance(value, kind):
        raise ValueError(f"`{name}` is missing or of the wrong type")
    return value
