"""Starting, replacing and stopping the daemon."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackd import __version__, paths
from stackd.client.locks import acquire, running, runs_elsewhere, wait_until
from stackd.client.wire import Down, Silent, request
from stackd.errors import UserError

_START_SECONDS = 30
_DRAIN_SECONDS = 10
# The session's settings arrive on its events, and the host's own supervisor is not ours.
_NOT_INHERITED = ("STACK_", "LISTEN_", "WATCHDOG_", "NOTIFY_SOCKET", "JOURNAL_STREAM")


def ensure() -> dict[str, Any]:
    """The status of a daemon of this version or a later one, started if need be."""
    status = _ask()
    if status and not _older(status):
        return status
    lock = acquire(paths.state_dir() / "start.lock", 2 * _START_SECONDS)
    if lock is None:
        raise Down("Another `stackd start` has not finished. Try again.")
    try:
        status = _ask() or _await_running()
        if status and not _older(status):
            return status
        if status and status["systemd"]:
            return _replace_through_systemd(status)
        stop()
        return _start_through_systemd() or _spawn()
    finally:
        os.close(lock)


def stop() -> int | None:
    """Let the daemon finish what it has begun, and wait until it has gone. Returns its pid."""
    import signal

    pid = running()
    if pid is None:
        return None
    if runs_elsewhere():
        raise UserError(
            f"A daemon on another machine, or in another container, uses {paths.state_dir()}. "
            "Stop it there, or set XDG_STATE_HOME to a folder of this one's own."
        )
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
        os.kill(pid, signal.SIGCONT)
        if not wait_until(lambda: running() != pid, _DRAIN_SECONDS):
            os.kill(pid, signal.SIGKILL)
            wait_until(lambda: running() != pid, _DRAIN_SECONDS)
    return pid


def systemctl(*arguments: str) -> bool:
    """Whether the user's service manager did it."""
    import subprocess

    command = ["systemctl", "--user", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, input=b"", timeout=_START_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def isolated(module: str, function: str) -> list[str]:
    """The command that calls a function of stackd's, whatever a project's PYTHONPATH holds.

    As -I also hides an install made with `pip --user`, it is told where this stackd is: after the
    standard library's three entries, and before any other install.
    """
    start = f"import sys; sys.path.insert(3, {str(Path(__file__).parents[2])!r}); "
    return [sys.executable, "-I", "-c", f"{start}from {module} import {function}; {function}()"]


def unit_folder() -> Path:
    return paths.config_home() / "systemd" / "user"


def _ask() -> dict[str, Any] | None:
    try:
        status: dict[str, Any] = request("GET", "/v1/status", timeout=_START_SECONDS)
    except Silent:
        raise
    except Down:
        return None
    return status


def _await_running() -> dict[str, Any] | None:
    """A daemon that holds the lock is about to listen, about to exit, or has lost its socket."""
    wait_until(lambda: not running() or _ask(), 3)
    return _ask()


def _older(status: dict[str, Any]) -> bool:
    return release(status["version"]) < release(__version__)


def release(version: str) -> list[int]:
    """The leading numbers. Two builds of one release never replace each other."""
    import re

    numbers = re.match(r"[\d.]*", version)
    return [int(part) for part in numbers[0].split(".") if part] if numbers else []


def _replace_through_systemd(status: dict[str, Any]) -> dict[str, Any]:
    # The unit may name the older install, in which case no number of restarts would help.
    tried = paths.state_dir() / "replaced"
    attempt = f"{status['version']} by {__version__}\n"
    with tried.open("a+", encoding="utf-8") as file:
        file.seek(0)
        if attempt in file.readlines():
            return status
        file.write(attempt)
    systemctl("restart", "stackd.service")
    return _ask() or _spawn()


def _start_through_systemd() -> dict[str, Any] | None:
    installed = (unit_folder() / "stackd.service").exists()
    return _ask() if installed and systemctl("start", "stackd.service") else None


def _spawn() -> dict[str, Any]:
    import subprocess
    import threading

    env = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
    # Others share the daemon, so it outlives a run that starts it (see workspace/keeper.py).
    env["STACKD_DETACHED"] = "1"
    output = paths.state_dir() / "start.log"
    with output.open("wb") as errors:
        child = subprocess.Popen(
            [*isolated("stackd.__main__", "main"), "serve"],
            cwd="/",
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
    # A caller that outlives the daemon must not keep it as a zombie.
    reaper = threading.Thread(target=child.wait, daemon=True)
    reaper.start()
    wait_until(lambda: not reaper.is_alive() or _ask(), _START_SECONDS)
    if status := _ask():
        return status
    said = output.read_text("utf-8", "replace").strip().removeprefix("Error: ")
    raise UserError(f"The daemon did not start. {said[-2000:] or 'Try `stackd serve`.'}")
