"""A run on OpenCode 2.

Its own `opencode run` would not do: that tells the agent to guess the answer to a question, and
shows neither a provider's delay nor what a subagent was refused.
"""

from typing import Any
from urllib.parse import quote

from stackd.errors import UserError
from stackd.host.headless.activity import NOBODY, Question, Said, Task, used
from stackd.host.opencode.server import Server, require_agent
from stackd.host.questions import with_options


class OpenCode2(Server):
    def start(self, task: Task) -> None:
        if task.variant and not task.model:
            raise UserError("OpenCode 2 takes a variant only with its model. Add --model.")
        self._calls: dict[str, dict[str, Any]] = {}
        # As `opencode run --standalone` starts it. The background service lacks our environment.
        self._serve(["--stdio"], {"OPENCODE_PASSWORD": self._password})
        if task.agent:
            require_agent(task.agent, self._call("GET", "/api/agent")["data"], "id")
        self.session = self._choose_session(task.session)
        path = f"/api/session/{self.session}"
        if task.agent:
            self._call("POST", f"{path}/agent", {"agent": task.agent})
        if task.model:
            self._call("POST", f"{path}/model", {"model": _model(task.model, task.variant)})
        self._listen("/api/event")
        self._call("POST", f"{path}/prompt", {"text": task.text})

    def dismiss(self, question: Question) -> None:
        self._tell("DELETE", f"{question.path}?message={quote(NOBODY)}")

    def _interrupt(self) -> None:
        self._tell("POST", f"/api/session/{self.session}/interrupt", {})

    def _choose_session(self, wanted: str | None) -> str:
        if not wanted:
            here = {"location": {"directory": str(self._folder)}}
            return str(self._call("POST", "/api/session", here)["data"]["id"])
        found = self._call("GET", f"/api/session/{quote(wanted, safe='')}")["data"]
        self._enter(found["location"]["directory"])
        return wanted

    def _take(self, event: dict[str, Any]) -> None:
        kind, about = event["type"], event["data"]
        # The server is ours alone, so whoever asks is our session or one of its subagents.
        if kind == "permission.asked":
            self._note_refusal(about["action"], about["resources"])
            path = f"/api/session/{about['sessionID']}/permission/{about['id']}/reply"
            self._tell("POST", path, {"decision": "reject", "message": NOBODY})
        elif kind == "form.created":
            self._take_form(about["form"])
        elif about.get("sessionID") != self.session:
            return
        elif kind.startswith("session.execution."):
            self.error = about.get("error", {}).get("message", "")
            self.busy = kind == "session.execution.started"
        elif kind == "session.step.started":
            self.delay = ""
        elif kind == "session.retry.scheduled":
            # It tries again after 15 minutes at most, whatever the provider asks for.
            delay = about["error"].get("retryAfterMs", about["at"] - event["created"])
            self._note_delay(about["error"]["message"], delay)
        elif kind == "session.text.ended" and about["text"].strip():
            self.activity.put(Said(event["created"], about["text"]))
        elif kind in ("session.tool.input.started", "session.tool.called"):
            self._calls.setdefault(about["id"], {}).update(about)
        elif kind in ("session.tool.success", "session.tool.failed"):
            call, error = self._calls.pop(about["id"]), about.get("error", {}).get("message")
            status = about.get("metadata", {}).get("exit")
            args = call.get("input", {})
            self.activity.put(used(event["created"], call["name"], args, error, status))

    def _take_form(self, form: dict[str, Any]) -> None:
        text = "\n".join(
            with_options(f.get("description") or f.get("title") or f["key"], f.get("options", []))
            for f in form["fields"]
        )
        question = Question(text, f"/api/session/{form['sessionID']}/form/{form['id']}")
        if form.get("metadata", {}).get("kind") == "question":
            self.questions.put(question)
        else:
            self._note_refusal("a form", [form.get("title") or text])
            self.dismiss(question)


def _model(name: str, variant: str | None) -> dict[str, str]:
    """From PROVIDER/MODEL, or PROVIDER/MODEL#VARIANT as OpenCode 2 writes it."""
    provider, _, rest = name.partition("/")
    model, _, named = rest.partition("#")
    variant = variant or named
    return {"providerID": provider, "id": model} | ({"variant": variant} if variant else {})
