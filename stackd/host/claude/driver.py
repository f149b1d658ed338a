"""A run on Claude Code: `claude -p`, with JSON lines in both directions."""

import json
import threading
import uuid
from typing import Any

from stackd.errors import UserError
from stackd.host.bridge.commands import PREFIX, SERVER
from stackd.host.headless.activity import (
    NOBODY,
    Question,
    Refused,
    Remark,
    Said,
    Task,
    now,
    used,
    with_options,
)
from stackd.host.headless.process import Process
from stackd.host.interface import Driver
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
        self._attached: bool | None = None
        self._started, self._ended = threading.Event(), threading.Event()

    def start(self, task: Task) -> None:
        session = task.session or str(uuid.uuid4())
        options = {"resume" if task.session else "session-id": session}
        given = {"model": task.model, "agent": task.agent, "effort": task.variant}
        options |= {name: value for name, value in given.items() if value}
        options |= {"max-budget-usd": f"{self.budget:f}"} if self.budget else {}
        flags = [*_FLAGS.split(), _ASK_US, *(f"--{k}={v}" for k, v in options.items())]
        self.busy = True
        self._process = Process([self._program, *flags], self._env, self._take)
        self._send({"type": "user", "message": {"role": "user", "content": task.text}})
        for _ in range(_START_SECONDS * 10):
            if self._started.wait(0.1) or self.gone:
                break
        if self._attached is None:
            cause = self.error or " ".join(self.log) or "It gave no reason."
            raise UserError(f"Claude Code did not start. {one_line(cause, 500)}")
        if not self._attached:
            raise UserError(
                "Claude Code has not connected to stackd's MCP server. "
                "`stackd doctor --host claude` looks for the cause."
            )
        self.session = session

    def dismiss(self, question: Question) -> None:
        self._deny(question.path)

    def close(self) -> None:
        if self._process is None:
            return
        if self.busy and not self.gone:
            self._ended.clear()
            interrupt = {"request_id": "close", "request": {"subtype": "interrupt"}}
            self._send({"type": "control_request", **interrupt})
            self._ended.wait(_END_SECONDS)
        self._process.end()

    @property
    def gone(self) -> bool:
        return self._process is None or self._process.gone

    @property
    def log(self) -> list[str]:
        return [line.strip() for line in self._process.log if line.strip()] if self._process else []

    def _take(self, line: str) -> None:
        match json.loads(line):
            case {"type": "system", "subtype": "init", "mcp_servers": servers}:
                states = {server["name"]: server["status"] for server in servers}
                self._attached = states.get(SERVER) in ("connected", "pending")
                self._started.set()
            case {"type": "system", "subtype": "session_state_changed", "state": state}:
                self.busy = state != "idle"
            case {"type": "system", "subtype": "api_retry", "retry_delay_ms": delay} as retry:
                cause = retry.get("error_status") or retry.get("error")
                self.delay = f"The provider failed ({cause}), with a delay of {delay / 1000:.0f} s."
                self.activity.put(Remark(now(), f"{self.delay} Claude Code will try again."))
            case {"type": "control_request", "request_id": id, "request": request}:
                self._answer(id, request)
            case {"type": "assistant" | "user", "parent_tool_use_id": None} as event:
                if not event.get("is_api_error_message"):
                    for block in event["message"]["content"]:
                        self._take_block(event["type"], block)
            case {"type": "result"} as result:
                self._take_result(result)

    def _take_block(self, role: str, block: object) -> None:
        match block:
            case {"type": "text", "text": str(text)} if role == "assistant" and text.strip():
                self.error = self.delay = ""
                self.activity.put(Said(now(), text))
            case {"type": "tool_use", "id": id, "name": name, "input": args}:
                self.error = self.delay = ""
                self._calls[id] = name.removeprefix(PREFIX), args
            case {"type": "tool_result", "tool_use_id": id, **result}:
                problem = str(result.get("content")) if result.get("is_error") else None
                self.activity.put(used(now(), *self._calls.pop(id), problem, None))

    def _take_result(self, result: dict[str, Any]) -> None:
        self.cost = result.get("total_cost_usd", 0)
        self.over_budget = result.get("subtype") == "error_max_budget_usd"
        if result.get("is_error"):
            self.error = result.get("result") or " ".join(result.get("errors", []))
        self._ended.set()

    def _answer(self, id: str, request: dict[str, Any]) -> None:
        if request["subtype"] != "can_use_tool":
            refusal = {"subtype": "error", "request_id": id, "error": NOBODY}
            self._send({"type": "control_response", "response": refusal})
        elif request["tool_name"] == "AskUserQuestion":
            questions = request["input"]["questions"]
            asked = (with_options(q["question"], q.get("options", [])) for q in questions)
            self.questions.put(Question("\n".join(asked), id))
        else:
            subject = used(0, "", request["input"], None, None).subject
            text = f"Permission was refused for {request['tool_name']} ({one_line(subject, 200)})"
            self.activity.put(Refused(now(), text))
            if text not in self.refused:
                self.refused.append(text)
            self._deny(id)

    def _deny(self, id: str) -> None:
        denial = {"behavior": "deny", "message": NOBODY}
        answer = {"subtype": "success", "request_id": id, "response": denial}
        self._send({"type": "control_response", "response": answer})

    def _send(self, message: dict[str, Any]) -> None:
        if self._process:
            self._process.send(json.dumps(message))
