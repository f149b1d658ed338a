"""Installing the user units, and telling systemd how the daemon is doing."""

import os
import shlex
import socket
import sys
from contextlib import suppress

from stackd import client
from stackd.assets import ASSETS
from stackd.client.launch import systemctl, unit_folder

_UNITS = ("stackd.socket", "stackd.service")
_COMMAND = "ExecStart=/usr/bin/env stackd serve"
# The manager's environment is not the shell's, and both must mean the same folders.
_FOLDERS = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "TIKTOKEN_CACHE_DIR")


def install() -> list[str]:
    """Write and enable the units. Returns lines for the person."""
    folder = unit_folder()
    folder.mkdir(parents=True, exist_ok=True)
    settings = [f"ExecStart={_quoted(sys.executable)} -P -m stackd serve"]
    settings += [
        f"Environment={_quoted(f'{name}={os.environ[name]}')}"
        for name in _FOLDERS
        if os.environ.get(name)
    ]
    for unit in _UNITS:
        text = (ASSETS / "systemd" / unit).read_text("utf-8")
        (folder / unit).write_text(text.replace(_COMMAND, "\n".join(settings)), "utf-8")
    lines = [f"Wrote {folder / unit}" for unit in _UNITS]
    # The manager lacks a shell's XDG_CONFIG_HOME. Where it looks here anyway, this does nothing.
    link = ["link", "--force", *(str(folder / unit) for unit in _UNITS)]
    if systemctl(*link) and systemctl("daemon-reload") and systemctl("enable", "stackd.socket"):
        client.stop()
        if systemctl("start", *_UNITS):
            return [*lines, "systemd now runs the daemon."]
        return [*lines, "The service did not start. See: journalctl --user -u stackd"]
    return [
        *lines,
        "No systemd user manager took the units, so the plugin starts the daemon. Where one runs:",
        f"  systemctl --user {shlex.join(link)}",
        "  systemctl --user daemon-reload && systemctl --user enable --now stackd.socket",
    ]


def uninstall() -> list[str]:
    files = [unit_folder() / unit for unit in _UNITS if (unit_folder() / unit).exists()]
    if not files:
        return []
    systemctl("disable", "--now", *_UNITS)
    (unit_folder() / "sockets.target.wants" / "stackd.socket").unlink(missing_ok=True)
    for file in files:
        file.unlink()
    systemctl("daemon-reload")
    return [f"Removed {file}" for file in files]


def _quoted(word: str) -> str:
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(plain, escaped)
    return f'"{word}"'


def owns_us() -> bool:
    return os.environ.get("LISTEN_PID") == str(os.getpid())


def notify(state: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if address:
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.setblocking(False)
            manager.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


def watchdog_seconds() -> float | None:
    """How often systemd wants to hear that the event loop still turns."""
    period = os.environ.get("WATCHDOG_USEC", "")
    ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
    return int(period) / 2e6 if ours and period.isdigit() and int(period) else None
