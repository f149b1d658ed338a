"""The hooks and the server by which Codex reaches stackd.

Codex asks for approval again whenever a hook's definition changes, so none holds a path or a
version. Change them only if there is no other way.
"""

import re
from pathlib import Path
from typing import Any, Literal

import stackd
from stackd.host.bridge import commands

Origin = Literal["user", "project", "run"]

# Codex skips a hook that names a field which the event lacks, so only those that are always there.
_COMMON = ("session_id", "cwd", "transcript_path")
_CALL = ("tool_name", "tool_input", "tool_use_id")
_FIELDS = {
    "SessionStart": ("source",),
    "UserPromptSubmit": ("turn_id", "prompt"),
    "PreToolUse": _CALL,
    "PermissionRequest": ("turn_id", "tool_name", "tool_input"),
    "PostToolUse": (*_CALL, "tool_response"),
    "Stop": ("turn_id", "last_assistant_message"),
    "SubagentStart": ("agent_type",),
    "SubagentStop": ("turn_id", "last_assistant_message"),
    "Interrupt": ("turn_id",),
}
EVENTS = tuple(_FIELDS)
# The most that Codex allows.
_INTERRUPT_S = 3

# Codex waits for a server's tools only if it is `required`, and then does not start without it.
# So when stackd has been deleted, the shell answers in its place.
_START = re.sub(
    r"\n *",
    " ",
    """
    test -x "$1" && test -d "$0" && exec "$@";
    while read -r line; do
      case $line in
        *'"method":"initialize"'*) a='"result":{"protocolVersion":"2025-06-18",
          "capabilities":{},"serverInfo":{"name":"stackd","version":"0"}}';;
        *'"method":"tools/list"'*) a='"result":{"tools":[]}';;
        *'"id":'*) a='"error":{"code":-32601,
          "message":"stackd is gone. Install it again, or take it out of hooks.json."}';;
        *) continue;;
      esac;
      id=${line#*'"id":'}; echo '{"jsonrpc":"2.0","id":'"${id%%,*},$a}";
    done
    """,
).strip()


def groups(origin: Origin) -> dict[str, dict[str, Any]]:
    """For each event, the entry to add to its list."""
    found = {}
    for event, fields in _FIELDS.items():
        timeout = _INTERRUPT_S if event == "Interrupt" else commands.LONG_S
        handler = commands.tool_hook(event, (*_COMMON, *fields), timeout)
        handler["input"]["origin"] = origin
        found[event] = {"hooks": [handler]}
    found["Stop"]["hooks"][0]["statusMessage"] = "stackd is checking"
    return found


def server() -> dict[str, Any]:
    return {
        "command": "/bin/sh",
        "args": ["-c", _START, str(Path(stackd.__file__).parent), *commands.server("codex")],
        "required": True,
        "startup_timeout_sec": 60,
        "tool_timeout_sec": commands.LONG_S,
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
    }
