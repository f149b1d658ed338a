"""Runs the user's and the agent's commands: checks, waits and notifications."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NotRequired, TypedDict

from stackd.workspace import pipes, problems, syntax
from stackd.workspace.environment import environment
from stackd.workspace.keeper import DETACHED
from stackd.workspace.process import SHELL, Ended, execute

_CANNOT_START = (127, 126)
_NOTIFY = '( (sleep 30; kill -s KILL 0) & ); exec "$0" -c "$1"'


class Ran(TypedDict):
    """One run of a command, as `stackd.events.inbound.Ran` describes it."""

    command: str
    status: Literal["passed", "failed", "timeout", "not_found", "aborted"]
    exit: int | None
    output: str
    duration_ms: int
    problem: str
    tests: NotRequired[dict[str, Any] | None]
    objection: NotRequired[str]
    notice: NotRequired[str]
    audit: NotRequired[dict[str, Any] | None]
    unfinished: NotRequired[list[str]]
    """Only from `results.run` to `results.compare`: where a runner quit before its end."""


def run(
    command: str,
    root: str | os.PathLike[str],
    seconds: float,
    cancel: threading.Event | None = None,
    *,
    pipefail: bool = True,
    env: Mapping[str, str] | None = None,
    on_output: Callable[[bytes], None] | None = None,
) -> Ran:
    """Run a check in `root`. Without `pipefail`, a pipeline has its last command's status.

    `env` holds variables to add. `on_output` gets all of the output, as it comes.
    """
    started = time.monotonic()
    folder = os.path.realpath(root)
    ran = Ran(command=command, status="not_found", exit=None, output="", duration_ms=0, problem="")
    try:
        ran["problem"] = problems.before_running(command, folder)
        if not ran["problem"]:
            start = partial(
                execute,
                root=folder,
                deadline=started + seconds,
                cancel=cancel or threading.Event(),
                env=env,
                on_output=on_output,
            )
            _run(ran, folder, start, pipefail)
    except (OSError, UnicodeError) as error:
        ran["problem"] = f"the shell did not start: {error}"
    ran["duration_ms"] = round((time.monotonic() - started) * 1000)
    return ran


def _run(
    ran: Ran, root: str, start: Callable[[Callable[[int], str]], Ended], pipefail: bool
) -> None:
    command = ran["command"]
    known = syntax.commands(command)
    piped = pipefail and ("|" in command if known is None else any(c.feeds for c in known))
    if piped and known and not _can_guard(command, known, root):
        known = None  # It runs under `pipefail` alone.
    commands = known or []
    if piped and not SHELL.endswith("bash"):
        ran["problem"] = "it has a pipe, which needs bash, and bash was not found"
        return

    def as_written() -> Ended:
        return start(lambda _: command)

    ended = start(lambda fd: pipes.guarded(command, commands, fd)) if piped else as_written()
    unstarted = _unstarted(ended)
    # A failure before a pipe may be the very reason for the pass, as in `! pytest | grep FAILED`.
    if piped and ended.exit == 0 and not unstarted and (ended.reports or known is None):
        ended = as_written()
        unstarted = _unstarted(ended)

    ran["exit"], ran["output"] = ended.exit, ended.output
    if ended.cut:
        ran["status"] = ended.cut
    elif unstarted:
        ran["exit"] = unstarted
        ran["problem"] = problems.after_running(commands, root, unstarted, ended.output)
    else:
        ran["status"] = "passed" if ended.exit == 0 else "failed"


def _can_guard(command: str, commands: list[syntax.Command], root: str) -> bool:
    """False if the rewrite would overwrite PIPESTATUS, or shows that the command was misread."""
    if any("PIPESTATUS" in command[c.start : c.end] for c in commands if c.fed or c.feeds):
        return False
    return not problems.before_running(pipes.guarded(command, commands, 2), root)


def _unstarted(ended: Ended) -> int | None:
    """The status with which the script, or a command before a pipe, failed to start."""
    return next((s for s in _CANNOT_START if s == ended.exit or str(s) in ended.reports), None)


def notify(command: str, root: str, env: dict[str, str]) -> None:
    """Start the user's notification command, which may outlive a headless host but not its time."""
    values = {
        name: v.replace("\0", "").encode(errors="replace").decode() for name, v in env.items()
    }
    child = subprocess.Popen(
        ["/bin/sh", "-c", _NOTIFY, SHELL, command],
        cwd=root,
        env={**environment(), "PWD": root, **values, DETACHED: "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    threading.Thread(target=child.wait, daemon=True).start()
