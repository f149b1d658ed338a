"""Claude Code's hooks, as far as they differ from other hosts'."""

import re
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from stackd.host.bridge import adapter
from stackd.host.bridge.adapter import Hook
from stackd.host.bridge.cancel import Cancel
from stackd.host.bridge.commands import PREFIX
from stackd.host.bridge.mcp import Json
from stackd.host.bridge.session import Session
from stackd.host.bridge.transcript import Transcript
from stackd.host.claude import steps
from stackd.host.claude.conversation import NOTIFICATION, Conversation

_CALL_ID = "claudecode/toolUseId"
# A server named `stackd__more` has the same prefix, and its tools are not ours to allow.
_OURS = re.compile(rf"{PREFIX}stack(?:_[a-z]+)+")
# The host writes its transcript ten times a second.
_FLUSH_S = 0.5


class Adapter(adapter.Adapter):
    name, title = "claude", "Claude Code"

    def __init__(self, serving: bool = True) -> None:
        super().__init__(serving)
        self._conversations: defaultdict[str, Conversation] = defaultdict(Conversation)
        self._callers: dict[str, Session] = {}
        self._delegated: dict[str, Json] = {}
        """The arguments of the calls whose subagent is yet to start."""
        self._reported: set[str] = set()
        self._latest: dict[str, Hook] = {}

    def hook(self, fields: Json, cancel: Cancel) -> Json:
        # The host's own helpers, such as the summariser, are subagents without a type.
        if fields.get("agent_id") and not fields.get("agent_type"):
            return {}
        return super().hook(fields, cancel)

    def caller(self, meta: Json) -> tuple[Session, str | None] | None:
        call = str(meta.get(_CALL_ID))
        session = self._callers.pop(call, None)
        return (session, call) if session else None

    def from_model(self, meta: Json) -> bool:
        return _CALL_ID in meta

    def is_ours(self, hook: Hook) -> bool:
        return bool(_OURS.fullmatch(hook.text("tool_name")))

    def is_users(self, hook: Hook) -> bool:
        return not hook.text("prompt").startswith(NOTIFICATION)

    def step(self, hook: Hook) -> Json:
        failed = hook.event not in ("PreToolUse", "PostToolUse")
        result = hook.text("error") or hook.json("tool_response")
        step = steps.step(hook.text("tool_name"), _args(hook), hook.text("cwd"), result, failed)
        duration = hook.text("duration_ms")
        return step | {"duration_ms": int(duration) if duration.isdecimal() else 0}

    def transcript(self, hook: Hook) -> Transcript | None:
        session, path = hook.session, hook.text("transcript_path")
        self._latest[session.id] = hook
        if session.parent and path:
            path = str(Path(path).with_suffix("") / "subagents" / f"agent-{session.id}.jsonl")
        return self.following(session, path)

    def read(self, session: Session, line: Json) -> Json | None:
        return self._conversations[session.id].read(line)

    def continuation(self, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": text}}

    def turn(self, hook: Hook) -> Json:
        turn = super().turn(hook)
        if hook.session.parent:
            return turn
        jobs = len(_list(hook.json("background_tasks")))
        hook.session.background = lambda: self._still_waiting(hook)
        agent = "plan" if turn["read_only"] else ""
        goal = self._conversations[hook.session.id].goal
        return turn | {"background": jobs, "agent": agent, "rival": goal}

    def left(self, session: Session) -> None:
        # `claude -p` exits on a provider's error without waiting for its hook.
        if hook := self._latest.get(session.id):
            self.count(hook, final=True)
        if session.running and (error := self._conversations[session.id].error):
            session.turn_ended(Cancel(), finish="error", error=error)
        super().left(session)

    def on_user_prompt_submit(self, hook: Hook) -> Json:
        answer = super().on_user_prompt_submit(hook)
        self._conversations[hook.session.id].error = ""
        return answer

    def on_pre_tool_use(self, hook: Hook) -> Json:
        call = hook.text("tool_use_id")
        if denial := super().on_pre_tool_use(hook):
            return denial
        if hook.text("tool_name") == "Agent":
            self._delegated[call] = _args(hook)
        if not self.is_ours(hook):
            return {}
        self._callers[call] = hook.session
        # These tools run no command of the agent's. A rule of the user's that denies them wins.
        return {"hookSpecificOutput": {"hookEventName": hook.event, "permissionDecision": "allow"}}

    def on_post_tool_use(self, hook: Hook) -> Json:
        session = hook.session
        self._reported.add(hook.text("tool_use_id"))
        self.count(hook)
        if not self.is_ours(hook):
            session.step(**self.step(hook))
        if hook.event == "PostToolUse":
            todos = steps.todos(hook.text("tool_name"), _args(hook), session.top.id)
            if todos is not None:
                session.todos(todos)
        return {}

    on_post_tool_use_failure = on_post_tool_use

    def on_post_tool_batch(self, hook: Hook) -> Json:
        """All of a reply's calls have ended. A refused or malformed one shows only here."""
        for call in _list(hook.json("tool_calls")):
            if call["tool_use_id"] not in self._reported:
                self._delegated.pop(call["tool_use_id"], None)
                self.on_post_tool_use(hook._replace(fields=hook.fields | call))
            self._reported.discard(call["tool_use_id"])
        match hook.json("context_window"):
            case {"context_window_size": int(size)}:
                self._conversations[hook.session.id].window = size
        return self.onward(hook)

    def on_subagent_start(self, hook: Hook) -> Json:
        """It does not say which call started it. They start in the order of their calls."""
        self.count(hook)
        kind, task = hook.text("agent_type"), ""
        for call, args in list(self._delegated.items()):
            if args.get("subagent_type", kind) == kind and self._delegated.pop(call, None):
                task = str(args.get("prompt", ""))
                break
        hook.session.user_message(task)
        return self.onward(hook)

    def on_stop(self, hook: Hook) -> Json:
        conversation = self._conversations[hook.session.id]
        deadline = time.monotonic() + _FLUSH_S
        self.count(hook, final=True)
        while not conversation.answered and time.monotonic() < deadline:
            time.sleep(0.01)
            self.count(hook, final=True)
        conversation.answered = False
        self._replied.add(hook.session.id)
        if any(text.startswith(NOTIFICATION) for text in conversation.queued):
            # The agent is about to hear how its job went, so this is not its last stop.
            conversation.queued.clear()
            return {}
        return super().on_stop(hook)

    def on_stop_failure(self, hook: Hook) -> Json:
        """No status is given, for then the daemon would resume, and this hook cannot."""
        self.count(hook, final=True)
        if hook.session.running:
            error = hook.text("last_assistant_message") or hook.text("error")
            hook.session.turn_ended(Cancel(), finish="error", error=error)
        return {}

    def _still_waiting(self, hook: Hook) -> int:
        """A job's end, like a message, starts a turn of its own. That turn's stop is judged."""
        self.count(hook, final=True)
        if self._conversations[hook.session.id].queued:
            hook.session.running = hook.cancel.superseded = True
            hook.cancel.set()
        return 1


def _args(hook: Hook) -> Json:
    args = hook.json("tool_input")
    return args if isinstance(args, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
