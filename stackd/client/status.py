"""Asking the daemon how it is."""

from pathlib import Path
from typing import Any

from stackd import paths
from stackd.client.locks import running
from stackd.client.wire import Down, request

_SESSIONS = 10
_SECONDS = 5


def gather(with_sessions: bool = False) -> dict[str, Any]:
    """Asks only a daemon that holds the lock, because a connection would make systemd start one."""
    silent: dict[str, Any] = {"pid": running(), "problems": [], "sessions": []}
    if silent["pid"] is None:
        return silent
    project = "".join(f"%{byte:02x}" for byte in bytes(paths.project_root(Path.cwd())))
    try:
        status = request("GET", f"/v1/status?project={project}", timeout=_SECONDS)
        if with_sessions:
            status["sessions"] = request("GET", f"/v1/sessions?limit={_SESSIONS}", timeout=_SECONDS)
    except Down:
        pid = running()
        problems = ["The daemon does not answer. `stackd stop` ends it."] if pid else []
        return silent | {"pid": pid, "problems": problems}
    return {**status}
