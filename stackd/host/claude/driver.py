"""A run on Claude Code: `claude -p`, with JSON lines in both directions."""

import json
import queue
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from stackd.clock import now_ms
from stackd.errors import UserError
from stackd.host.bridge.commands import PREFIX, SERVER
from stackd.host.headless.activity import (
    NOBODY,
    Question,
    Refused,
    Remark,
    Said,
    Task,
    used,
)
from stackd.host.headless.process import Process
from stackd.host.interface import Driver
from stackd.host.questions import questions_text
from stackd.session.guard import REFUSAL
from stackd.text import one_line

_FLAGS = "-p --verbose --input-format=stream-json --output-format=stream-json"
# Requests for permission, and questions, come to us. The user's mode and rules stay as they are.
_ASK_US = "--permission-prompt-tool=stdio"
# stackd's limits end the loop, so the host's cap on continuations in a row is lifted.
_ENV = {"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "0", "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1"}
_START_SECONDS = 120
_END_SECONDS = 3


class Print(Driver):
    title = "Claude Code"

    def __init__(self, program: str, env: dict[str, str]) -> None:
        super().__init__()
        self._program, self._env = program, env | _ENV
        self._process: Process | None = None
        self._calls: dict[str, tuple[str, dict[str, Any]]] = {}
        self._denied: set[str] = set()
        self._responses: queue.Queue[dict[str, Any]] = queue.Queue()
        self._ended = threading.Event()
        self._cost_before = 0.0

    def start(self, task: Task) -> None:
        session = task.session or str(uuid.uuid4())
        options = {"resume" if task.session else "session-id": session}
        given = {"model": task.model, "agent": task.agent, "effort": task.variant}
        options |= {name: value for name, value in given.items() if value}
        options |= {"max-budget-usd": f"{self.budget:f}"} if self.budget else {}
        flags = [*_FLAGS.split(), _ASK_US, *(f"--{k}={v}" for k, v in options.items())]
        self._process = Process([self._program, *flags], self._env, self._take)
        # It would take an unknown agent without a word, and go on with its own.
        agents = [agent["name"] for agent in self._ask("initialize").get("agents", [])]
        if task.agent and task.agent not in agents:
            raise UserError(f"Claude Code has no agent {task.agent}. It has: {', '.join(agents)}")
        self._await_server()
        if task.session:
            self._cost_before = self._ask("get_usage").get("session", {}).get("total_cost_usd", 0)
        for warning in self.log:
            self.activity.put(Remark(now_ms(), warning))
        self.session, self.busy = session, True
        self._send({"type": "user", "message": {"role": "user", "content": task.text}})

    def dismiss(self, question: Question) -> None:
        self._deny(question.path)

    def close(self) -> None:
        if self._process is None:
            return
        if self.busy and not self.gone:
            self._ended.clear()
            self._request("interrupt")
            self._ended.wait(_END_SECONDS)
        self._process.end()

    @property
    def gone(self) -> bool:
        return self._process is None or self._process.gone

    @property
    def log(self) -> list[str]:
        return [line.strip() for line in self._process.log if line.strip()] if self._process else []

    def _await_server(self) -> None:
        """Without it no hook is answered, and the agent would work unwatched."""
        while True:
            servers = self._ask("mcp_status").get("mcpServers", [])
            status = next((s["status"] for s in servers if s["name"] == SERVER), "missing")
            if status == "connected":
                return
            if status != "pending":
                advice = "`stackd doctor --host claude` looks for the cause."
                raise UserError(f"In Claude Code, stackd's MCP server is {status}. {advice}")
            time.sleep(0.05)

    def _ask(self, subtype: str) -> dict[str, Any]:
        self._request(subtype)
        deadline = time.monotonic() + _START_SECONDS
        while not self.gone and time.monotonic() < deadline:
            with suppress(queue.Empty):
                return self._responses.get(timeout=0.1)
        cause = self.error or " ".join(self.log) or "It gave no reason."
        raise UserError(f"Claude Code did not start. {one_line(cause, 500)}")

    def _request(self, subtype: str) -> None:
        request = {"request_id": uuid.uuid4().hex, "request": {"subtype": subtype}}
        self._send({"type": "control_request", **request})

    def _take(self, line: str) -> None:
        match json.loads(line):
            case {"type": "control_response", "response": response}:
                self._responses.put(response.get("response") or {})
            case {"type": "system", "subtype": "session_state_changed", "state": state}:
                self.busy = state != "idle"
            case {"type": "system", "subtype": "api_retry", "retry_delay_ms": delay} as retry:
                cause = retry.get("error_status") or retry.get("error")
                self.delay = f"The provider failed ({cause}), with a delay of {delay / 1000:.0f} s."
                self.activity.put(Remark(now_ms(), f"{self.delay} Claude Code will try again."))
            case {"type": "control_request", "request_id": id, "request": request}:
                self._answer(id, request)
            case {"type": "assistant" | "user", "message": {"content": blocks}} as event:
                self._denied.update(_refused_by_the_guard(blocks))
                if not (event.get("parent_tool_use_id") or event.get("is_api_error_message")):
                    for block in blocks:
                        self._take_block(event["type"], block)
            case {"type": "result"} as result:
                self._take_result(result)

    def _take_block(self, role: str, block: object) -> None:
        match block:
            case {"type": "text", "text": str(text)} if role == "assistant" and text.strip():
                self.error = self.delay = ""
                self.activity.put(Said(now_ms(), text))
            case {"type": "tool_use", "id": id, "name": name, "input": args}:
                self.error = self.delay = ""
                self._calls[id] = name.removeprefix(PREFIX), args
            case {"type": "tool_result", "tool_use_id": id, **result}:
                problem = str(result.get("content")) if result.get("is_error") else None
                self.activity.put(used(now_ms(), *self._calls.pop(id), problem, None))

    def _take_result(self, result: dict[str, Any]) -> None:
        self.cost = round(max(0, result.get("total_cost_usd", 0) - self._cost_before), 6)
        # The modes `auto` and `dontAsk` refuse without asking us.
        for denial in result.get("permission_denials", []):
            self._note_refusal(denial["tool_use_id"], denial["tool_name"], denial["tool_input"])
        self.over_budget = result.get("subtype") == "error_max_budget_usd"
        if result.get("is_error"):
            self.error = result.get("result") or " ".join(result.get("errors", []))
        self._ended.set()

    def _answer(self, id: str, request: dict[str, Any]) -> None:
        if request["subtype"] != "can_use_tool":
            refusal = {"subtype": "error", "request_id": id, "error": NOBODY}
            self._send({"type": "control_response", "response": refusal})
        elif request["tool_name"] == "AskUserQuestion":
            self.questions.put(Question(questions_text(request["input"]["questions"]), id))
        else:
            self._note_refusal(request["tool_use_id"], request["tool_name"], request["input"])
            self._deny(id)

    def _note_refusal(self, call: str, tool: str, args: dict[str, Any]) -> None:
        subject = one_line(used(0, tool, args, None, None).subject, 200)
        text = f"Permission was refused for {tool} ({subject})"
        if call not in self._denied and tool != "AskUserQuestion":
            self._denied.add(call)
            self.activity.put(Refused(now_ms(), text))
            if text not in self.refused:
                self.refused.append(text)

    def _deny(self, id: str) -> None:
        denial = {"behavior": "deny", "message": NOBODY}
        answer = {"subtype": "success", "request_id": id, "response": denial}
        self._send({"type": "control_response", "response": answer})

    def _send(self, message: dict[str, Any]) -> None:
        if self._process:
            self._process.send(json.dumps(message))


def _refused_by_the_guard(blocks: list[object]) -> Iterator[str]:
    """The host lists these calls as denied permissions, but the outcome has them already."""
    for block in blocks:
        match block:
            case {"tool_use_id": str(call), "is_error": True, "content": str(t)} if REFUSAL in t:
                yield call
