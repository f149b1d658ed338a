"""A session as an entry of the summary: its group, and what the user does next."""

import os
import time

from stackd import paths
from stackd.client.locks import is_held
from stackd.events.reasons import ONLY_ASKS, Reason
from stackd.store.glance import Glance
from stackd.text import shell_word
from stackd.views.status.summary import Entry, Group

PAUSE_IS_OVER = "The pause is over. Tell the agent to go on."
_NOTES = 3
_SILENT_MS = 2 * 3_600_000
# Each counts from the boot, also while the machine sleeps: the first on Linux, the second on macOS.
_UPTIME = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
HOSTS = ("opencode", "claude", "codex")
_ABOUT_TESTS = (Reason.TESTS_WEAKENED, Reason.TESTS_UNCHECKED)
# Nothing in the project has to be mended first.
_WORTH_A_RETRY = (Reason.PROVIDER_ERROR, Reason.CONTINUATION_FAILED)


def entry(session: Glance, daemon_runs: bool, now: int) -> Entry:
    group, summary = _place(session, daemon_runs, now)
    action, words = _next(session, group)
    return Entry(
        group=group,
        title=session.title,
        project=session.project,
        at=session.seen,
        summary=summary,
        action=action,
        command=_command(session, words),
        question=session.asking or session.question,
        notes=() if session.reason is Reason.GUARDED else session.refused[-_NOTES:],
        host=session.host,
        session=session.session,
    )


def way_on(session: Glance) -> str:
    """The command that sends the user's message to the session."""
    return _command(session, [*_run(session), "YOUR MESSAGE"])


def _place(session: Glance, daemon_runs: bool, now: int) -> tuple[Group, str]:
    reason = session.reason
    if not session.readable:
        return "error", "Its stored record cannot be read."
    if reason is Reason.PAUSED and not session.paused:
        return "stopped", PAUSE_IS_OVER
    if reason is None or reason.outcome is None:
        return _without_outcome(session, daemon_runs, now)
    if reason.outcome != "done":
        repeats = session.question and reason in ONLY_ASKS
        return reason.outcome, "" if repeats else session.summary
    changes = f" {session.changes}." if session.changes else ""
    return "proven" if session.proof == "proven" else "unproven", session.summary + changes


def _without_outcome(session: Glance, daemon_runs: bool, now: int) -> tuple[Group, str]:
    if not session.running:
        return "idle", ""
    if session.asking:
        return "needs_you", ""
    host_runs = is_held(paths.leases_dir() / session.lease) if session.lease else None
    if host_runs:
        return "working", ""
    if host_runs is False:
        return "stopped", "Its host ended in the middle of the work, which is not shown to be done."
    if now - session.seen > time.clock_gettime(_UPTIME) * 1000:
        return "silent", "It was at work when this machine went down."
    if not daemon_runs:
        return "silent", "It was at work when the daemon ended, and has not been heard from since."
    if now - session.seen > _SILENT_MS:
        return "silent", "It was at work, and has not been heard from since."
    return "working", ""


def _next(session: Glance, group: Group) -> tuple[str, list[str]]:
    """What the next command is for, and its words after `stackd`."""
    named, reason = ["--session", session.session], session.reason
    run = _run(session)
    # A second host on a session that is still open in a window would work beside the first.
    how = "" if session.headless else " in its window, or if that is closed"
    if not session.readable:
        return "Look into it", ["doctor"]
    if group == "working":
        return "Watch it", ["watch"]
    if group == "silent":
        return "If its agent no longer runs, go on", [*run, "go on"]
    if session.paused and not session.asking and group in ("needs_you", "limit", "stopped"):
        return "End the pause", ["resume", *named]
    if reason in _ABOUT_TESTS:
        return "Review the changes", ["diff", *named]
    if group == "needs_you" and (session.question or session.asking or session.refused):
        return f"Answer{how}", [*run, "YOUR ANSWER"]
    if group in ("limit", "stopped") or reason in _WORTH_A_RETRY:
        return f"Go on{how}", [*run, "go on"]
    if group in ("proven", "unproven") and session.changes:
        return "Review the changes", ["diff", *named]
    return "See why", ["why", *named]


def _run(session: Glance) -> list[str]:
    host = ["--host", session.host] if session.host in HOSTS else []
    return ["run", "--session", session.session, *host, *session.flags]


def _command(session: Glance, words: list[str]) -> str:
    command = " ".join(map(shell_word, ["stackd", *words]))
    if words == ["watch"]:
        return command
    # A host finds its session, and its settings, from the folder in which it began.
    inside = words[0] == "run" and session.folder and os.access(session.folder, os.X_OK)
    return f"cd {shell_word(session.folder if inside else session.project)} && {command}"
