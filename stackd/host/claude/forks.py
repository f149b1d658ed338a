"""Finding the session that a fork was copied from, which no hook tells."""

import hashlib
from pathlib import Path

from stackd import paths
from stackd.host.bridge.transcript import Transcript


def marker(session: str) -> Path:
    """The file by which the hook at a fork's start tells the server that it is one."""
    name = hashlib.sha256(session.encode(errors="replace")).hexdigest()[:16]
    return paths.state_dir() / f"claude-fork-{name}"


def origin(session: str, transcript: str) -> str | None:
    """None until the host has written the copy, which may be after its first message."""
    found = None
    for line in Transcript(transcript, from_start=True).new():
        match line:
            case {"forkedFrom": {"sessionId": str(id)}} | {"requestSessionId": str(id)}:
                found = found if id == session else id
    return found
