"""One session of the host's, as the daemon hears of it. An adapter calls it from its hooks.

Every method blocks, and may be called from any thread. Fields are those of `events/inbound.py`.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from stackd.host.bridge.cancel import Cancel
from stackd.host.bridge.link import Link
from stackd.host.bridge.mcp import Json
from stackd.host.bridge.project import Project

_TEXT_LIMIT = 100_000
_STEP_LIMIT = 8000
_MOST_TODOS = 1000
_CANCEL_S = 2
_POLL_S = 0.25
# These may complete a frame on the files as they are now.
_NEEDS_FILES = ("stack_frame_pop", "stack_wait", "stack_subagent_complete")
_NO_ANSWER = (
    "stackd did not answer, so this call may not have taken effect. Go on with the task without it."
)


class Session:
    def __init__(
        self,
        id: str,
        project: Project,
        link: Link,
        show: Callable[[str], None],
        parent: "Session | None" = None,
    ) -> None:
        self.id, self.project, self.parent = id, project, parent
        self.top: Session = parent.top if parent else self
        """The session that the user talks to."""
        self.halted = False
        """The running turn must end."""
        self.running = False
        """A turn has begun, and the daemon has not heard of its end."""
        self.background: Callable[[], int] = lambda: 0
        """How many background jobs still run. It is polled while a stop waits for them."""
        self.opened: Json | None = None
        self._link, self._show = link, show
        self._last: Json = {}
        self._results: list[Json] = []
        self._questions: dict[str, str] = {}
        self._measured = False
        self._measuring = threading.Lock()
        self._asking: set[Cancel] = set()
        self._changed = threading.Condition()

    @property
    def supervised(self) -> bool:
        """Its level is `auto`, by the daemon's last word."""
        return bool(self._last.get("supervised"))

    def open(self, **fields: Any) -> None:
        self.opened = {"type": "session.opened", **fields}
        self.tell(**self.opened)

    def tell(self, type: str, **fields: Any) -> None:
        """Send an event whose reply nobody waits for."""
        self._link.tell(self._addressed(type, fields), partial(self._receive, type))

    def user_message(self, text: str, message: str | None = None) -> None:
        """The person has written or, to a subagent, its caller. It ends the checks that run."""
        self.interrupt(superseded=True)
        self.halted, self.running = False, True
        files = self.project.scan(self.id, "message").get("files")
        self.tell("user.message", message=message, text=_clip(text, _TEXT_LIMIT), files=files)

    def command(self, words: str) -> Json:
        """The words after `/stack`. The reply has `text` to show, and may order a `prompt`."""
        reply = self._exchange("user.command", text=_clip(words, _TEXT_LIMIT))
        silent = "The stackd daemon does not answer. `stackd doctor` can tell why."
        return {"text": silent} if reply is None else reply

    def refusal(self, command: str) -> str | None:
        """Why a shell command must not run. The daemon is asked only after a continuation."""
        if not (self._last.get("guarded") or self.top._last.get("guarded")) or self._link.down:
            return None
        reply = self._exchange("command.starting", command=_clip(command, _TEXT_LIMIT)) or {}
        return reply.get("text") if reply.get("refused") else None

    def before_tool(self, tool: str, input: str, cancel: Cancel) -> None:
        """A tool of the host's is to run. The checks' run at the start may have to come first."""
        if self.project.may_write(tool, _clip(input, _STEP_LIMIT)):
            self.top._measure(cancel)

    def step(
        self,
        tool: str,
        input: str = "",
        output: str = "",
        paths: list[str] | None = None,
        error: bool = False,
        **fields: Any,
    ) -> None:
        """A tool of the host's has ended. `tool` is its kind, and `paths` are absolute."""
        self.running = True
        step = {"input": _clip(input, _STEP_LIMIT), "output": _clip(output, _STEP_LIMIT)}
        effects = self.project.step(tool, step["input"], paths or [], error)
        self.tell("step.finished", tool=tool, error=error, **step, **effects, **fields)

    def asks(self, tool: str, text: str) -> None:
        """A call of that tool waits for the person. Under `stackd run`, the run answers at once."""
        if not self.project.run and self._questions.get(tool) != text:
            self._questions[tool] = text
            self._tell_questions()

    def answered(self, tool: str = "") -> None:
        """That tool's call waits no more or, with no tool, none does."""
        left = {name: text for name, text in self._questions.items() if tool and name != tool}
        if left != self._questions:
            self._questions = left
            self._tell_questions()

    def _tell_questions(self) -> None:
        self.tell("question.changed", text=_clip("\n".join(self._questions.values()), _TEXT_LIMIT))

    def todos(self, todos: list[tuple[str, str]]) -> None:
        """The whole list, each as its text and status."""
        known = ("in_progress", "completed", "cancelled")
        listed = [{"text": t, "status": s if s in known else "pending"} for t, s in todos]
        self.tell("todos.updated", todos=listed[:_MOST_TODOS])

    def tool(self, name: str, args: Json, call: str | None, cancel: Cancel) -> str:
        """The result of a `stack_*` tool."""
        with self._cancellable(cancel):
            files = self.project.scan(self.id).get("files") if name in _NEEDS_FILES else None
            reply = self._ask(cancel, "tool.called", name=name, args=args, call=call, files=files)
        if reply is None:
            return _NO_ANSWER
        return str(reply.get("text") or "Cancelled, because a new message has arrived.")

    def turn_ended(self, cancel: Cancel, text: str | None = None, **fields: Any) -> str | None:
        """The agent has stopped. Gives the text to continue with, if any."""
        self.running = self.halted = False
        with self._cancellable(cancel):
            turn: Json = {"turn": os.urandom(12).hex(), "text": text and _clip(text, _TEXT_LIMIT)}
            turn |= self.project.scan(self.id, "stop") | {"saved": self._save("stop")} | fields
            if cancel.superseded:
                return None
            if cancel.is_set():
                turn["finish"] = "aborted"
            order = (self._ask(cancel, "turn.ended", **turn) or {}).get("order") or {}
        if order.get("do") != "continue" or cancel.is_set():
            return None
        self.running = True
        return str(order["text"])

    def before_request(self, cancel: Cancel) -> str:
        """The model is about to be asked. Gives the notes for it; then look at `halted`."""
        self._link.flush()
        self._keep_results()
        if self._last.get("baseline") == "now" and not self.halted:
            self.top._measure(cancel)
        if not self._last.get("wants") or self.halted or self._link.down:
            return ""
        key = os.urandom(8).hex()
        view = (self._exchange("request.building", last=key) or {}).get("view") or {}
        return "\n\n".join(note["text"] for note in view.get("notes", []) if note["after"] == key)

    def compaction(self, phase: str) -> str:
        """`started` gives the text for the summariser. After `finished`, notes are due."""
        return str((self._exchange("compaction", phase=phase) or {}).get("text") or "")

    def interrupt(self, superseded: bool = False) -> None:
        """End the checks and waits, and let the daemon hear of that before anything newer."""
        with self._changed:
            for cancel in self._asking:
                cancel.superseded = superseded
                cancel.set()
            self._changed.wait_for(lambda: not self._asking, _CANCEL_S)

    def _measure(self, cancel: Cancel) -> None:
        """Run the checks at the start, if the daemon wants that. All who call wait for one run."""
        with self._measuring, self._cancellable(cancel):
            self._link.flush()
            if self._measured or not self._last.get("baseline") or self._link.down:
                return
            files, saved = self.project.scan(self.id).get("files"), self._save("start")
            if not cancel.is_set():
                self._ask(cancel, "work.starting", files=files, saved=saved)
            self._measured = bool(self._last.get("baseline")) and not cancel.is_set()

    def _save(self, at: str) -> Json | None:
        self._link.flush()
        wanted = self._last.get("checkpoints")
        if self.parent or not wanted or wanted["at"] != at:
            return None
        return self.project.save(self.id, wanted)

    @contextmanager
    def _cancellable(self, cancel: Cancel) -> Iterator[None]:
        with self._changed:
            self._asking.add(cancel)
        try:
            yield
        finally:
            with self._changed:
                self._asking.discard(cancel)
                self._changed.notify_all()

    def _ask(self, cancel: Cancel, type: str, **fields: Any) -> Json | None:
        """Send an event, and carry out the orders that hold it. None when nothing answered."""
        reply = self._exchange(type, **fields)
        while reply and "ref" in (order := reply.get("order") or {}):
            answer = self._carry_out(order, cancel)
            reply = {} if cancel.superseded else self._exchange(**answer, ref=order["ref"])
        self._keep_results()
        return reply

    def _keep_results(self) -> None:
        """Store each round's result. Not done in `_receive`, where a lock would delay events."""
        while self._results:
            wanted = self._results.pop(0)
            self.project.annotate(wanted["task"], wanted["result"])

    def _carry_out(self, order: Json, cancel: Cancel) -> Json:
        if order["do"] == "permit":
            return {"type": "permit.answered", "allowed": False}
        if order["do"] == "check":
            return {"type": "check.finished", **self.project.check(order, cancel)}
        status = self._wait(order, cancel)
        files = self.project.scan(self.id).get("files")
        return {"type": "wait.finished", "status": status, "files": files}

    def _wait(self, order: Json, cancel: Cancel) -> str:
        deadline = time.monotonic() + order["seconds"]
        while (left := deadline - time.monotonic()) > 0:
            if order["until"] == "background" and not self.background():
                return "passed"
            if cancel.wait(min(left, _POLL_S)):
                return "aborted"
        return "elapsed"

    def _exchange(self, type: str, **fields: Any) -> Json | None:
        return self._link.ask(self._addressed(type, fields), partial(self._receive, type))

    def _addressed(self, type: str, fields: Json) -> Json:
        return {**fields, "type": type, "project": self.project.name, "session": self.id}

    def _reopen(self) -> None:
        """Each opening goes to the front, so a caller's comes before its subagent's."""
        if self.opened:
            event = self._addressed("session.opened", self.opened | {"fork_of": None})
            self._link.tell_first(event, partial(self._receive, "session.opened"))
        if self.parent:
            self.parent._reopen()

    def _receive(self, answered: str, reply: Json) -> None:
        # The daemon repeats its wish for a baseline. It is new if it changed, or the user spoke.
        if answered.startswith("user.") or reply.get("baseline") != self._last.get("baseline"):
            self._measured = False
        self._last = reply
        if (reply.get("checkpoints") or {}).get("result"):
            self._results.append(reply["checkpoints"])
        if reply.get("reopen") and answered != "session.opened":
            self._reopen()
        order = reply.get("order") or {}
        if order.get("do") == "halt":
            (self if order["session"] == self.id else self.top).halted = True
        for notice in reply.get("notices", []):
            self._show(notice["text"])
            if notice.get("command"):
                self.project.notify(notice["command"], notice.get("env", {}))


def _clip(text: str, limit: int) -> str:
    """The start and the end."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n…\n{text[-half:]}"
