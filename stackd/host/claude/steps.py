"""Claude Code's tools, in the daemon's terms."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackd.host.claude import settings

_KINDS = {
    "bash": ("Bash", "PowerShell", "Monitor"),
    "read": ("Read", "WebFetch", "ReadMcpResourceTool", "AskUserQuestion", "Skill"),
    "search": ("Glob", "Grep", "WebSearch", "ToolSearch", "LSP", "ListAgents"),
    "edit": ("Edit", "NotebookEdit"),
    "write": ("Write",),
    "todo": ("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"),
    "subagent": ("Agent",),
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names}


def step(
    name: str, args: dict[str, Any], folder: str, result: object, failed: bool
) -> dict[str, Any]:
    """The arguments of `Session.step`."""
    kind, output = _KIND_OF.get(name, "other"), _text(result)
    command = args.get("command") if kind == "bash" else None
    file = args.get("file_path") or args.get("notebook_path")
    fields = {
        "tool": kind,
        "name": name,
        "input": command if isinstance(command, str) else json.dumps(args, ensure_ascii=False),
        "output": output,
        "error": failed,
        "paths": [str(Path(folder, str(file)))] if file and kind in ("edit", "write") else [],
    }
    if kind == "bash" and failed and (status := re.match(r"Exit code (\d{1,9})\n?", output)):
        return fields | {"exit": int(status[1]), "error": False, "output": output[status.end() :]}
    # The host gives no exit status for a background command, or when grep finds nothing.
    untold = {"backgroundTaskId", "returnCodeInterpretation"}
    ended = isinstance(result, dict) and "stdout" in result and untold.isdisjoint(result)
    return fields | ({"exit": 0} if kind == "bash" and ended else {})


def todos(name: str, args: dict[str, Any], session: str) -> list[tuple[str, str]] | None:
    """The whole list, if this call has changed it."""
    if name == "TodoWrite":
        return [(str(todo["content"]), todo["status"]) for todo in args["todos"]]
    if name not in ("TaskCreate", "TaskUpdate"):
        return None
    # These calls name one change, and the list may be older than this process.
    folder = settings.user_folder() / "tasks" / os.environ.get("CLAUDE_CODE_TASK_LIST_ID", session)
    tasks = []
    for file in sorted(folder.glob("[0-9]*.json"), key=lambda file: file.name.zfill(20)):
        with suppress(OSError, ValueError, LookupError, TypeError):
            task = json.loads(file.read_bytes())
            tasks.append((str(task["subject"]), task["status"]))
    return tasks if folder.is_dir() else None


def _text(result: object) -> str:
    match result:
        case {"stdout": str(out), "stderr": str(err)}:
            return "\n".join(filter(None, [out, err]))
        case {"file": {"content": str(content)}}:
            return content
        case {"structuredPatch": _}:
            return ""
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
