"""Attaching stackd to Claude Code: its hooks, its MCP server and the command `/stack`."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackd import paths
from stackd.config import disk
from stackd.errors import UserError
from stackd.host import gitignore
from stackd.host.bridge import commands
from stackd.host.bridge.jsonfile import File
from stackd.host.bridge.jsontext import Keys
from stackd.host.claude import settings

_ALWAYS = ("session_id", "cwd", "transcript_path", "agent_id", "agent_type")
_CALL = ("tool_name", "tool_input", "tool_use_id")
_STOP = ("last_assistant_message", "permission_mode")
_FIELDS = {
    "SessionStart": ("source",),
    "UserPromptSubmit": ("prompt",),
    "PreToolUse": _CALL,
    "PermissionRequest": ("tool_name", "tool_input"),
    "PostToolUse": (*_CALL, "tool_response", "duration_ms"),
    "PostToolUseFailure": (*_CALL, "error", "duration_ms"),
    "PostToolBatch": ("tool_calls", "context_window"),
    "SubagentStart": (),
    "SubagentStop": _STOP,
    "Stop": (*_STOP, "background_tasks"),
    "StopFailure": ("error", "last_assistant_message"),
    "Interrupt": (),
}
_MARK = "description: stackd"
_COMMAND = f"""\
---
{_MARK} sets a goal with a check, shows the tree, pauses or resumes
argument-hint: "TASK --check CMD"
disable-model-invocation: true
---
$ARGUMENTS
""".encode()


def hooks() -> list[tuple[str, dict[str, Any]]]:
    """Each event and its group. The host runs equal handlers once, so two installs do no harm."""
    groups: dict[str, dict[str, Any]] = {
        event: {"hooks": [commands.tool_hook(event, (*_ALWAYS, *fields))]}
        for event, fields in _FIELDS.items()
    }
    # At the real start no server can be called yet.
    groups["SessionStart"]["matcher"] = "compact"
    groups["Stop"]["hooks"][0]["statusMessage"] = "stackd is checking, or waiting for a job"
    fork = {"matcher": "fork", "hooks": [commands.command_hook("claude")]}
    return [*groups.items(), ("SessionStart", fork)]


def server() -> dict[str, Any]:
    program, *args = commands.server("claude")
    options = {"alwaysLoad": True, "timeout": commands.LONG_S * 1000}
    return {"type": "stdio", "command": program, "args": args, **options}


class Place:
    """An install for one project or, with None, for the user."""

    def __init__(self, project: Path | None) -> None:
        self.project = project
        self.folder = project / ".claude" if project else settings.user_folder()
        self.settings = self.folder / ("settings.local.json" if project else "settings.json")
        self.command = self.folder / "commands" / "stack.md"
        within = ("projects", settings.project_key(project)) if project else ()
        self._servers = (*within, "mcpServers")
        # It lists what was there and empty before the install, and so must stay after it.
        name = hashlib.sha256(os.fsencode(self.settings)).hexdigest()[:16]
        self._receipt = paths.state_dir() / f"claude-{name}.json"

    @property
    def installed(self) -> bool:
        """A file that cannot be read is `doctor`'s to report."""
        with suppress(UserError):
            return any(_ours(File(self.settings)))
        return self._has_command()

    @property
    def current(self) -> bool:
        file = File(self.settings)
        found = [(keys[1], file.get(keys[:3])) for keys in _ours(file)]
        return (
            len(found) == len(hooks())
            and all(hook in found for hook in hooks())
            and self._server() == self._server() | server()
            and self._command_text() == _COMMAND
        )

    def write(self) -> None:
        if not self.current:
            self._attach()
        if self.project:
            gitignore.add(self.folder, [self.settings.name, "commands/stack.md"])

    def _attach(self) -> None:
        if self._command_text() is not None and not self._has_command():
            raise UserError(f"{self.command} is a /stack of your own. Rename it, and try again.")
        if (own := self._server()) and not _is_our_server(own):
            raise UserError(
                f"{settings.state_file()} has another MCP server named stackd. "
                "Rename it, and try again."
            )
        file, state, empties = self._stripped()
        folders = (self.command.parent, self.folder)
        empties |= {str(f): "" for f in folders if f.is_dir() and not any(f.iterdir())}
        for event, group in hooks():
            empties |= file.add(("hooks", event), group)
        empties |= state.add(self._servers, own | server(), commands.SERVER)
        if empties:
            paths.private_dir(self._receipt.parent)
            disk.replace(self._receipt, json.dumps(empties).encode())
        self.command.parent.mkdir(parents=True, exist_ok=True)
        self.command.write_bytes(_COMMAND)
        # The hooks come last, as they fail without the server.
        state.save()
        file.save()

    def remove(self) -> bool:
        """False if there was nothing to remove."""
        file, state, empties = self._stripped()
        found = self._has_command() or any(f.text != File(f.path).text for f in (file, state))
        file.save()
        state.save()
        if self._has_command():
            self.command.unlink()
        gitignore.remove(self.folder)
        for folder in (self.command.parent, self.folder):
            if found and str(folder) not in empties:
                with suppress(OSError):
                    folder.rmdir()
        self._receipt.unlink(missing_ok=True)
        return found

    def _stripped(self) -> tuple[File, File, dict[str, str]]:
        """Both files without stackd, not yet saved, and the receipt."""
        file, state = File(self.settings), File(settings.state_file())
        empties: dict[str, str] = {}
        with suppress(OSError, ValueError):
            empties = json.loads(self._receipt.read_bytes())
        while keys := next(_ours(file), None):
            alone = len(file.get(keys[:-1], list)) == 1
            file.remove(keys[:3] if alone else keys, empties)
        if _is_our_server(self._server()):
            state.remove((*self._servers, commands.SERVER), empties)
        return file, state, empties

    def _server(self) -> dict[str, Any]:
        """The entry under stackd's name, with any keys that the user has added."""
        return dict(File(settings.state_file()).get((*self._servers, commands.SERVER)) or {})

    def _command_text(self) -> bytes | None:
        return disk.read(self.command, 1024 * 1024)

    def _has_command(self) -> bool:
        return _MARK.encode() in (self._command_text() or b"")


def places(project: Path) -> list[Place]:
    """The installs that Claude Code loads in this project."""
    return [place for place in (Place(None), Place(project)) if place.installed]


def _is_our_server(entry: dict[str, Any]) -> bool:
    return "stackd.host.bridge" in str(entry.get("args"))


def _ours(file: File) -> Iterator[Keys]:
    """Where each of stackd's handlers stands."""
    for event, groups in (file.get(("hooks",)) or {}).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if commands.is_ours(handler):
                    yield "hooks", event, number, "hooks", index
