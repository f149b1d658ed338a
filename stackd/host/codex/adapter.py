"""Codex's hooks. Codex starts a server for each thread, so a subagent has one of its own."""

import json
import os
import re
import subprocess
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackd.host.bridge import adapter
from stackd.host.bridge.adapter import Hook
from stackd.host.bridge.cancel import Cancel
from stackd.host.bridge.commands import HOOK_TOOL
from stackd.host.bridge.mcp import Json
from stackd.host.bridge.session import Session
from stackd.host.bridge.transcript import Transcript
from stackd.host.codex.rollout import Rollout

_PATCHED = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$")
_KINDS = {"Bash": "bash", "apply_patch": "edit", "update_plan": "todo"}
_SUBAGENTS = re.compile(r"spawn_agent$|^multi_agent|^collaboration")
_CHANGES_NOTHING = re.compile(r"view_image|mcp_resource|user_input|to_user|_goal$|^clock")
_WATCH_S = 0.5
_SLASH = re.compile(r"(?<![\w./~-])/stack(?![\w/.-])")
_SHARED = (
    "STACK_CHECK is ignored, as Codex's shared server would give it to every window in every "
    "project. Use `codex --no-daemon`, or type: stackd: TASK --check COMMAND"
)


class Adapter(adapter.Adapter):
    name, title = "codex", "Codex"
    question_tool = "request_user_input"
    filters_environment = True

    def __init__(self, serving: bool = True) -> None:
        super().__init__(serving)
        self._rollouts: dict[str, Rollout] = {}
        self._heard: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._started: defaultdict[str, dict[str, Json]] = defaultdict(dict)
        """For each session, the steps whose end has not been seen, by the call's id."""
        self._reported: set[str] = set()
        self._asked: dict[str, str] = {}
        """The questions that do not hold the agent, until the person writes."""
        self._stopping = threading.Lock()

    def call(self, name: str, arguments: Json, meta: Json, cancel: Cancel) -> str:
        if name == HOOK_TOOL and not self.from_model(meta):
            if self._is_duplicate(arguments):
                return "{}"
            arguments = arguments | {"agent_id": meta.get("threadId")}
        return super().call(name, arguments, meta, cancel)

    def hook(self, fields: Json, cancel: Cancel) -> Json:
        """Codex's window refuses `/stack`, so the person is told of `stackd:` instead."""
        answer = super().hook(fields, cancel)
        for key in ("systemMessage", "reason"):
            if key in answer and (key, fields["hook_event_name"]) != ("reason", "Stop"):
                answer[key] = _SLASH.sub("stackd:", answer[key])
        return answer

    def instructions(self, client: Json) -> str:
        if os.environ.get("STACK_CHECK") and _server_is_shared():
            del os.environ["STACK_CHECK"]
            self.show("", _SHARED)
        return super().instructions(client)

    def from_model(self, meta: Json) -> bool:
        return "callId" in meta

    def caller(self, meta: Json) -> tuple[Session, str | None] | None:
        session = self.sessions.get(str(meta.get("threadId")))
        return (session, meta.get("callId")) if session else None

    def continuation(self, text: str) -> Json:
        return {"decision": "block", "reason": text}

    def halt(self, hook: Hook) -> Json:
        """No hook can end a turn, so the agent is told to, and its tools are denied."""
        told = {"hookEventName": hook.event, "additionalContext": f"[stackd] {adapter.HALTED}"}
        return {"hookSpecificOutput": told}

    def fork_of(self, transcript: str) -> str | None:
        match next(Transcript(transcript, from_start=True).new(), {}):
            case {"payload": {"forked_from_id": str(source)}}:
                return source
        return None

    def transcript(self, hook: Hook) -> Rollout | None:
        session, path = hook.session, hook.text("transcript_path")
        with self._reading:
            # SubagentStop has the caller's path.
            if path and session.id not in self._rollouts and hook.event != "SubagentStop":
                rollout = self._rollouts[session.id] = Rollout(path)
                session.background = rollout.background
                threading.Thread(target=self._watch, args=(session, rollout), daemon=True).start()
        return self._rollouts.get(session.id)

    def read(self, session: Session, line: Json) -> Json | None:
        match line:
            case {"type": "token_usage_record", "payload": {"usage": usage}}:
                size = int(usage["input_tokens"]) + int(usage["output_tokens"])
                fresh = size - int(usage.get("cached_input_tokens", 0))
                window = self._rollouts[session.id].window
                return {"tokens": max(fresh, 0), "context": size, "window": window}
            case _ if not session.running:
                # A command that outlasted its turn must not open that turn again.
                self._started.pop(session.id, None)
            case {"payload": {"item": {"type": "CommandExecution", "id": str(call)}}}:
                item = line["payload"]["item"]
                self._started[session.id].pop(call, None)
                status = item.get("exit_code")
                ran = {"input": item["command"][-1], "output": item.get("aggregated_output") or ""}
                self._report(session, call, tool="bash", **ran, exit=status, error=status is None)
            case {"payload": {"item": {"type": "FileChange", "id": str(call)}}}:
                # A patch that came as a command has a hook of its own, under another id.
                if self._started[session.id].get(call, {}).get("tool") == "bash":
                    del self._started[session.id][call]
            case {"payload": {"type": "token_count"}}:
                session.answered()
                # The reply's calls are over. No hook comes for a patch that failed, or a command
                # that goes on in the background.
                for step in self._started.pop(session.id, {}).values():
                    session.step(**step, error=step["tool"] == "edit")
        return None

    def step(self, hook: Hook) -> Json:
        name, given = hook.text("tool_name"), hook.fields.get("tool_input")
        command = given.get("command") if isinstance(given, dict) else None
        text = command if name in _KINDS and isinstance(command, str) else _as_text(given)
        kind = "subagent" if _SUBAGENTS.search(name) else _KINDS.get(name, "other")
        if kind == "other" and _CHANGES_NOTHING.search(name):
            kind = "read"
        patched = _PATCHED.findall(text) if kind == "edit" else []
        paths = [str(Path(hook.text("cwd"), path)) for path in patched]
        output = _as_text(hook.fields.get("tool_response", ""))
        return {"tool": kind, "name": name, "input": text, "output": output, "paths": paths}

    def turn(self, hook: Hook) -> Json:
        fields = super().turn(hook)
        if asked := self._asked.get(hook.session.id):
            fields |= {"question_open": True, "text": f"{fields['text']}\n\n{asked}".strip()}
        if rollout := self.transcript(hook):
            fields["read_only"] = rollout.plans or rollout.cannot_write
            fields |= {"rival": rollout.has_goal, "background": rollout.background()}
        return fields

    def on_subagent_start(self, hook: Hook) -> Json:
        """In code mode no prompt follows, as Codex keeps the task encrypted."""
        rollout = self.transcript(hook)
        if not rollout or rollout.about.get("multi_agent_version") != "v2":
            return {}
        hook.session.user_message(Path(str(rollout.about.get("agent_path"))).name.replace("_", " "))
        return self.before_model(hook)

    def on_user_prompt_submit(self, hook: Hook) -> Json:
        self._asked.pop(hook.session.id, None)
        if rollout := self.transcript(hook):
            # The new turn's start may not be written yet.
            rollout.look()
            rollout.ending = None
        return super().on_user_prompt_submit(hook)

    def on_pre_tool_use(self, hook: Hook) -> Json:
        self.read_transcript(hook)
        # A turn that a goal starts has no prompt.
        hook.session.running = True
        answer = super().on_pre_tool_use(hook)
        if not answer and hook.text("tool_name") in ("Bash", "apply_patch"):
            with self._reading:
                self._started[hook.session.id][hook.text("tool_use_id")] = self.step(hook)
        elif answer and not (hook.session.halted or hook.session.top.halted):
            # No later hook tells of a refused call, and to repeat one is to go in circles.
            hook.session.step(**self.step(hook), error=True)
        return answer

    def on_post_tool_use(self, hook: Hook) -> Json:
        session, call, rollout = hook.session, hook.text("tool_use_id"), self.transcript(hook)
        with self._reading:
            self._started[session.id].pop(call, None)
        match hook.text("tool_name"), hook.fields.get("tool_input"), hook.json("tool_response"):
            case "Bash", _, _ if rollout:
                self._replied.add(session.id)
                rollout.await_end(call)
                self.read_transcript(hook)
                self._report(session, call, **self.step(hook))
                return self.before_model(hook)
            case "update_plan", {"plan": list(plan)}, _:
                session.todos([(str(item["step"]), item["status"]) for item in plan])
            case "request_user_input_async", {"questions": list(questions)}, _:
                self._asked[session.id] = "\n".join(map(_question, questions))
            case "create_goal" | "update_goal", _, {"goal": {"status": status}} if rollout:
                rollout.has_goal = status == "active"
        return super().on_post_tool_use(hook)

    def on_stop(self, hook: Hook) -> Json:
        answer = super().on_stop(hook)
        if rollout := self.transcript(hook):
            rollout.give_up_on_commands()
        return answer

    def abort_turn(self, session: Session) -> None:
        if rollout := self._rollouts.get(session.id):
            self._end_without_a_stop(session, rollout)
        super().abort_turn(session)

    def _report(self, session: Session, call: str, **step: Any) -> None:
        """A command's end comes in the transcript and often by a hook too, without its status."""
        with self._reading:
            if call not in self._reported:
                self._reported.add(call)
                session.step(**{"name": "Bash", **step})

    def _is_duplicate(self, fields: Json) -> bool:
        """Whether another install's hook has brought this very event already."""
        event = hash(_as_text({k: v for k, v in fields.items() if k != "origin"}))
        with self._lock:
            heard = self._heard[event]
            most = max(heard.values(), default=0)
            heard[str(fields.get("origin"))] += 1
            return max(heard.values()) == most

    def _watch(self, session: Session, rollout: Rollout) -> None:
        """No hook tells of a turn that the provider's error has ended."""
        while True:
            time.sleep(_WATCH_S)
            if session.running:
                self._end_without_a_stop(session, rollout)

    def _end_without_a_stop(self, session: Session, rollout: Rollout) -> None:
        with self._stopping:
            rollout.look()
            ending = rollout.ending
            if ending and ending["finish"] != "stop" and session.running and not session.halted:
                self.read_transcript(Hook("", {}, session, Cancel()), final=True)
                session.turn_ended(Cancel(), **ending)


def _server_is_shared() -> bool:
    """Its variables are those of whichever window started it."""
    asking = ["ps", "-ww", "-o", "args=", "-p", str(os.getppid())]
    with suppress(OSError):
        return b" --managed-daemon" in subprocess.run(asking, capture_output=True).stdout
    return False


def _question(asked: Json) -> str:
    return "\n- ".join(map(str, [asked.get("title"), *(asked.get("options") or ())]))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
