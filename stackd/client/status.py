"""What `stackd status` says."""

import json
from pathlib import Path
from typing import Any

from stackd import paths
from stackd.client.locks import running
from stackd.client.wire import Down, request
from stackd.errors import UserError

_SESSIONS = 10
_SECONDS = 5


def show(as_json: bool) -> str:
    status = gather()
    return json.dumps(status, indent=2) if as_json else describe(status)


def print_quickly(as_json: bool) -> bool:
    """For use before Click is imported. False leaves a failure for the usual command to report."""
    try:
        print(show(as_json))
    except (UserError, OSError, UnicodeError):
        return False
    return True


def gather() -> dict[str, Any]:
    """Asks only a daemon that holds the lock, because a connection would make systemd start one."""
    silent: dict[str, Any] = {"pid": running(), "problems": [], "sessions": []}
    if silent["pid"] is None:
        return silent
    project = "".join(f"%{byte:02x}" for byte in bytes(paths.project_root(Path.cwd())))
    try:
        sessions = request("GET", f"/v1/sessions?limit={_SESSIONS}", timeout=_SECONDS)
        status = request("GET", f"/v1/status?project={project}", timeout=_SECONDS)
    except Down:
        pid = running()
        problems = ["The daemon does not answer. `stackd stop` ends it."] if pid else []
        return silent | {"pid": pid, "problems": problems}
    return {**status, "sessions": sessions}


def describe(status: dict[str, Any]) -> str:
    from stackd.text import one_line, printable

    if status["pid"] is None:
        return "The daemon is not running. A supervised host starts it, and so does `stackd start`."
    if "version" not in status:
        return f"pid {status['pid']}: {status['problems'][0]}"
    owner = ", under systemd" if status["systemd"] else ""
    lines = [f"stackd {status['version']} is running (pid {status['pid']}{owner})."]
    if fleet := status.get("fleet"):
        link = "connected" if fleet["connected"] else f"not connected ({fleet['trouble']})"
        lines.append(f"Fleet: {fleet['id']} on {fleet['broker']}, {link}.")
    if status["paused"]:
        lines.append("The fleet has paused every project. `stackd resume` resumes this one.")
    lines += [f"Problem: {problem}" for problem in status["problems"]]
    lines += [
        "",
        "Latest sessions:" if status["sessions"] else "No sessions yet. Start your agent.",
    ]
    for session in status["sessions"]:
        state = (session["outcome"] or session["state"]).replace("_", " ")
        if state == "done" and (proof := session.get("proof")):
            state += ", no proof" if proof == "none" else f", {proof}"
        project = one_line(session["project"])
        how = f"{session['level']:<7}  {session.get('host', ''):<8}"
        lines.append(f"  {session['session']}  {state:<14}  {how}  {project}")
    return printable("\n".join(lines))
