"""What a host's settings must hold to reach the bridge. `host` is a name as `--host` takes it."""

import shlex
from collections.abc import Iterable
from typing import Any

from stackd.client.launch import isolated

SERVER = "stackd"
HOOK_TOOL = "hook"
"""It is not listed, which hooks do not need, so it costs the model's requests nothing."""
PREFIX = f"mcp__{SERVER}__"
"""Hooks see this before the name of each `stack_*` tool."""
LONG_S = 86_400
"""The timeout for `stack_*` calls, and for the hooks that may run checks: UserPromptSubmit,
PreToolUse, PostToolUse and Stop. The policy bounds those, and may change after the install."""


def server(host: str) -> list[str]:
    """The MCP server's program and arguments."""
    return [*isolated("stackd.host.bridge.main", "serve"), host]


def tool_hook(event: str, fields: Iterable[str], timeout: int = LONG_S) -> dict[str, Any]:
    """A handler that gives the server these fields of the event."""
    given = {"hook_event_name": event} | {name: f"${{{name}}}" for name in fields}
    call = {"server": SERVER, "tool": HOOK_TOOL, "input": given}
    return {"type": "mcp_tool", **call, "timeout": timeout}


def command_hook(host: str) -> dict[str, Any]:
    """A handler for an event that cannot call the server. It exits 0, even with Python gone.

    It is a process of its own, with a new `Adapter` that has none of the server's sessions.
    """
    command = shlex.join([*isolated("stackd.host.bridge.main", "hook"), host])
    return {"type": "command", "command": f"{command} || true", "timeout": 30}


def is_ours(handler: object) -> bool:
    """Whether this handler is one of the above, by any version or install of stackd."""
    match handler:
        case {"type": "mcp_tool", "server": name}:
            return bool(name == SERVER)
        case {"command": str(command)}:
            return "stackd.host.bridge.main" in command
    return False
