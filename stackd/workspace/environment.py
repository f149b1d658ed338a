"""The environment that the user's commands get."""

import os
import sys
from pathlib import Path

from stackd.workspace import handover
from stackd.workspace.keeper import DETACHED

# In the C locale, Python sets LC_CTYPE to one of these as it starts (PEP 538).
_COERCED = ("C.UTF-8", "C.utf8", "UTF-8")


def environment() -> dict[str, str]:
    """This process's environment, less stackd's own variables and what Python added to it."""
    env = dict(os.environ)
    env.pop(handover.VARIABLE, None)
    env.pop(DETACHED, None)
    if env.get("LC_CTYPE") in _COERCED:
        given = _given_ctype(env.pop("LC_CTYPE"))
        if given is not None:
            env["LC_CTYPE"] = given
    return env


def _given_ctype(current: str) -> str | None:
    try:
        entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    except OSError:
        # macOS keeps no copy, but the C locale also turns on Python's UTF-8 mode.
        return None if sys.flags.utf8_mode else current
    return next((e.partition("=")[2] for e in entries if e.startswith("LC_CTYPE=")), None)
