"""A run on Codex, through `codex exec`, with the user's own permissions and sandbox."""

import json
import re
import shlex
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackd.clock import now_ms
from stackd.errors import UserError
from stackd.host.bridge.commands import SERVER
from stackd.host.codex import listing, wiring
from stackd.host.codex.toml_text import inline
from stackd.host.headless.activity import Question, Refused, Remark, Said, Task, used
from stackd.host.headless.process import Process
from stackd.host.interface import Driver
from stackd.text import one_line

_START_SECONDS = 120
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def own_hooks(program: str, folder: Path) -> list[str]:
    """The flags that add and approve stackd's hooks for one run, in place of the installed ones.

    Only what these flags define is approved, as a hook in a file could pass itself off as ours.
    """
    settings: dict[str, Any] = {f"mcp_servers.{SERVER}": wiring.server() | {"enabled": True}}
    settings |= {f"hooks.{event}": [group] for event, group in wiring.groups("run").items()}
    flags = [word for key, value in settings.items() for word in ("-c", f"{key}={inline(value)}")]
    hooks, complaints = listing.ours(program, folder, flags)
    added = [hook for hook in hooks if hook.source == "sessionFlags"]
    if len(added) < len(wiring.EVENTS):
        cause = " ".join(complaints) or "Its settings turn hooks off, or allow only managed ones."
        raise UserError(f"Codex does not take stackd's hooks. {cause}")
    state: dict[str, Any] = {hook.key: {"enabled": False} for hook in hooks}
    state |= {hook.key: {"trusted_hash": hook.hash} for hook in added}
    return [*flags, "-c", f"hooks.state={inline(state)}"]


class Exec(Driver):
    title, halts = "Codex", False

    def __init__(self, program: str, env: dict[str, str]) -> None:
        super().__init__()
        self._command = [program, "exec", "--json", *own_hooks(program, Path.cwd())]
        self._env, self.cost = env, None
        self._process: Process | None = None

    def start(self, task: Task) -> None:
        if task.agent:
            raise UserError("Codex has no agents to choose from. Leave out --agent.")
        if "cost" in task.limits:
            raise UserError("Codex reports no cost, so --max-cost cannot hold. Use --max-tokens.")
        # Given anything else that it does not know, Codex would start a new session.
        if task.session and not _ID.fullmatch(task.session):
            raise UserError(f"{one_line(task.session)} is not the id of a session of Codex's.")
        command = list(self._command)
        if task.model:
            command += [f"--model={task.model}"]
        if task.variant:
            command += ["-c", f"model_reasoning_effort={inline(task.variant)}"]
        command += ["resume", task.session, "-"] if task.session else ["-"]
        self.busy = True
        self._process = Process(command, self._env, self._take)
        self._process.give(task.text)
        deadline = time.monotonic() + _START_SECONDS
        while not (self.gone or self.session) and time.monotonic() < deadline:
            time.sleep(0.02)
        if self.session is None and "--skip-git-repo-check" in "".join(self.log):
            raise UserError("Codex works unattended only in a git repository. Run `git init`.")
        if self.session is None:
            raise UserError(f"Codex did not start. {one_line(''.join(self.log[-4:]), 500)}")

    def dismiss(self, question: Question) -> None:
        """No question holds the agent in `codex exec`."""

    def close(self) -> None:
        if self._process:
            self._process.end()

    @property
    def gone(self) -> bool:
        return self._process is not None and self._process.gone

    @property
    def log(self) -> list[str]:
        return list(self._process.log) if self._process else []

    def _take(self, line: str) -> None:
        match json.loads(line):
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.session = thread
            case {"type": "turn.started"}:
                self.busy, self.error = True, ""
            case {"type": "turn.completed"}:
                self.busy = False
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.busy, self.error = False, message
            case {"type": "error", "message": str(message)} if message.startswith("Reconnecting"):
                self.delay = f"Codex was trying the provider again: {one_line(message, 200)}"
                self.activity.put(Remark(now_ms(), message))
            case {"type": "item.completed", "item": item}:
                self.delay = ""
                self._take_item(item)

    def _take_item(self, item: dict[str, Any]) -> None:
        failed = item.get("status") in ("failed", "declined")
        error = "failed" if failed else None
        match item:
            case {"type": "agent_message", "text": text} if text.strip():
                self.activity.put(Said(now_ms(), text))
            case {"type": "error", "message": message}:
                self.activity.put(Remark(now_ms(), message))
            case {"type": "command_execution", "command": command, "exit_code": status}:
                with suppress(ValueError):
                    command = shlex.split(command)[-1]
                # One that needed approval has failed without ever running.
                if failed and status is None:
                    self._refuse("bash", command)
                else:
                    self.activity.put(used(now_ms(), "bash", {"command": command}, None, status))
            case {"type": "file_change", "changes": changes}:
                here = f"{Path.cwd()}/"
                files = ", ".join(change["path"].removeprefix(here) for change in changes)
                # A patch that does not fit the files never gets this far.
                if failed:
                    self._refuse("edit", files)
                else:
                    self.activity.put(used(now_ms(), "edit", {"path": files}, None, None))
            case {"type": "mcp_tool_call", "tool": tool}:
                self.activity.put(used(now_ms(), tool, item.get("arguments") or {}, error, None))
            case {"type": "collab_tool_call", "tool": tool}:
                self.activity.put(
                    used(now_ms(), tool, {"title": item["prompt"] or ""}, error, None)
                )

    def _refuse(self, tool: str, subject: str) -> None:
        text = f"Codex did not allow {tool}: {one_line(subject, 200)}"
        self.refused.append(text)
        self.activity.put(Refused(now_ms(), text))
