"""A run on OpenCode 1."""

import json
from typing import Any
from urllib.parse import quote

from stackd.clock import now_ms
from stackd.host.headless.activity import (
    NOBODY,
    Question,
    Said,
    Task,
    Used,
    used,
)
from stackd.host.opencode.server import Server, require_agent
from stackd.host.questions import questions_text

_CONFIG = "OPENCODE_CONFIG_CONTENT"


class OpenCode1(Server):
    def start(self, task: Task) -> None:
        self._shown: set[str] = set()
        self._users_messages: set[str] = set()
        login = {"OPENCODE_SERVER_USERNAME": "opencode", "OPENCODE_SERVER_PASSWORD": self._password}
        self._serve(["--mdns=false"], login | {_CONFIG: going_on(self.env.get(_CONFIG, ""))})
        prompt = self._prompt(task)
        if task.session:
            self._enter(self._call("GET", f"/session/{quote(task.session, safe='')}")["directory"])
        self.session = task.session or self._call("POST", "/session", {})["id"]
        # Loading the providers takes seconds. Asked for now, it is not counted as the task's time.
        # The answer is waited for: a request that is dropped leaves them failed for good.
        self._call("GET", "/config/providers")
        self._listen("/event")
        self._call("POST", f"/session/{self.session}/prompt_async", prompt)

    def dismiss(self, question: Question) -> None:
        self._tell("POST", question.path, {})

    def _interrupt(self) -> None:
        self._tell("POST", f"/session/{self.session}/abort", {})
        self._tell("POST", "/instance/dispose", {})

    def _prompt(self, task: Task) -> dict[str, Any]:
        prompt: dict[str, Any] = {"parts": [{"type": "text", "text": task.text}]}
        if task.model:
            provider, _, model = task.model.partition("/")
            prompt["model"] = {"providerID": provider, "modelID": model}
        if task.variant:
            prompt["variant"] = task.variant
        if task.agent:
            require_agent(task.agent, self._call("GET", "/agent"), "name")
            prompt["agent"] = task.agent
        return prompt

    def _take(self, event: dict[str, Any]) -> None:
        kind, about = event["type"], event["properties"]
        # The server is ours alone, so whoever asks is our session or one of its subagents.
        if kind == "permission.asked":
            self._note_refusal(about["permission"], about["patterns"])
            refusal = {"reply": "reject", "message": NOBODY}
            self._tell("POST", f"/permission/{about['id']}/reply", refusal)
        elif kind == "question.asked":
            asked = questions_text(about["questions"])
            self.questions.put(Question(asked, f"/question/{about['id']}/reject"))
        elif about.get("sessionID") != self.session:
            return
        elif kind == "session.status":
            status = about["status"]
            self.busy = status["type"] != "idle"
            if status["type"] == "retry":
                self._note_delay(status["message"], status["next"] - now_ms())
        elif kind == "session.error":
            problem = about["error"]
            message = problem.get("data", {}).get("message") or problem["name"]
            self.error = message.partition("\n    at ")[0]
        elif kind == "message.updated" and about["info"]["role"] == "user":
            self._users_messages.add(about["info"]["id"])
        elif kind == "message.part.updated":
            self._take_part(about["part"])

    def _take_part(self, part: dict[str, Any]) -> None:
        if part["type"] == "step-start":
            self.error = self.delay = ""
        if part["id"] in self._shown or part["messageID"] in self._users_messages:
            return
        if activity := _finished(part):
            self._shown.add(part["id"])
            self.activity.put(activity)


def going_on(content: str) -> str:
    """The user's inline config, with the setting that keeps a turn going after a refusal.

    A refusal with a message does that by itself, but OpenCode then refuses the turn's other open
    requests without one. Config that is not plain JSON stays as it is.
    """
    try:
        config = json.loads(content or "{}")
        config.setdefault("experimental", {}).setdefault("continue_loop_on_deny", True)
    except (ValueError, AttributeError):
        return content
    return json.dumps(config, ensure_ascii=False)


def _finished(part: dict[str, Any]) -> Said | Used | None:
    if part["type"] == "text" and (at := part.get("time", {}).get("end")):
        return Said(at, part["text"]) if part["text"].strip() else None
    if part["type"] != "tool" or part["state"]["status"] not in ("completed", "error"):
        return None
    state = part["state"]
    status = (state.get("metadata") or {}).get("exit")
    return used(state["time"]["end"], part["tool"], state["input"], state.get("error"), status)
