"""`stackd status`: the daemon, and a summary for someone who has just come back.

It must feel instant, so nothing here imports pydantic, Rich or Click.
"""

import json
from typing import Any

from stackd.client.status import gather
from stackd.clock import now_ms
from stackd.errors import UserError
from stackd.plans.saved import is_worktree
from stackd.store import glance
from stackd.store.reading import snapshot
from stackd.text import printable
from stackd.views.status import plans, sessions, summary


def show(as_json: bool, everything: bool = False) -> str:
    daemon, now = gather(with_sessions=as_json), now_ms()
    try:
        entries = _entries(daemon["pid"] is not None, now)
    except UserError as error:
        entries, daemon["problems"] = None, [*daemon["problems"], str(error)]
    chosen = summary.choose(entries or [], everything)
    if as_json:
        return json.dumps(daemon | {"summary": summary.as_json(chosen)}, indent=2)
    parts = [_daemon(daemon), *summary.paragraphs(chosen, now)]
    if entries == []:
        parts.append('No sessions yet. Start your agent, or try `stackd run "TASK" --check CMD`.')
    return printable("\n\n".join(parts))


def print_quickly(as_json: bool) -> bool:
    """For use before Click is imported. False leaves a failure for the usual command to report."""
    try:
        print(show(as_json), flush=True)
    except (UserError, OSError, UnicodeError):
        return False
    return True


def _entries(daemon_runs: bool, now: int) -> list[summary.Entry]:
    with snapshot() as sql:
        found = glance.sessions(sql)
    own = [each for each in found if not is_worktree(each.project)]
    return [*(sessions.entry(each, daemon_runs, now) for each in own), *plans.entries()]


def _daemon(status: dict[str, Any]) -> str:
    if status["pid"] is None:
        lines = ["The daemon is not running. Your agent starts it, and so does `stackd start`."]
    elif "version" not in status:
        lines = [f"The daemon has the pid {status['pid']}."]
    else:
        owner = ", under systemd" if status["systemd"] else ""
        lines = [f"stackd {status['version']} is running (pid {status['pid']}{owner})."]
    if fleet := status.get("fleet"):
        link = "connected" if fleet["connected"] else f"not connected ({fleet['trouble']})"
        lines.append(f"Fleet: {fleet['id']} on {fleet['broker']}, {link}.")
    if status.get("paused"):
        lines.append("The fleet has paused every project. `stackd resume` resumes this one.")
    return "\n".join([*lines, *(f"Problem: {problem}" for problem in status["problems"])])
