"""Asking Codex which hooks it has found, and whether it will run them."""

import json
import queue
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from stackd import __version__
from stackd.errors import UserError
from stackd.host.bridge.commands import SERVER
from stackd.host.headless.process import read_lines
from stackd.text import one_line

_SECONDS = 60


class Listed(NamedTuple):
    """One of stackd's hooks."""

    key: str
    hash: str
    event: str
    source: str
    """`user`, `project` or `sessionFlags`."""
    runs: bool


def ours(
    program: str, folder: Path, flags: Sequence[str] = (), env: dict[str, str] | None = None
) -> tuple[list[Listed], list[str]]:
    """stackd's hooks in that folder, and Codex's complaints about any hooks there."""
    try:
        found = ask([program, *flags], folder, env)
        hooks = [
            Listed(
                hook["key"],
                hook["currentHash"],
                hook["eventName"],
                hook["source"],
                hook["enabled"] and hook["trustStatus"] == "trusted",
            )
            for hook in found["hooks"]
            if hook.get("server") == SERVER
        ]
        return hooks, [*found["warnings"], *(error["message"] for error in found["errors"])]
    except (LookupError, TypeError):
        raise UserError("Codex lists its hooks in a form that this stackd does not know.") from None


def ask(codex: list[str], folder: Path, env: dict[str, str] | None) -> Any:
    """Codex's raw answer to `hooks/list` for that folder."""
    command = [*codex, "app-server"]
    client = {"clientInfo": {"name": "stackd", "version": __version__}}
    requests = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    ]
    answers: queue.Queue[dict[str, Any]] = queue.Queue()
    log: list[str] = []

    def take(line: str) -> None:
        if (message := json.loads(line))["id"] == 2:
            answers.put(message)

    pipe = subprocess.PIPE
    child = subprocess.Popen(
        command,
        cwd=folder,
        env=env,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        text=True,
        errors="replace",
    )
    assert child.stdin
    readers = [read_lines(child.stdout, take), read_lines(child.stderr, log.append)]
    try:
        with suppress(BrokenPipeError):
            print(*map(json.dumps, requests), sep="\n", file=child.stdin, flush=True)
        for _ in range(_SECONDS * 50):
            readers[0].join(0.02)
            if not answers.empty() or not readers[0].is_alive():
                break
    finally:
        with suppress(BrokenPipeError):
            child.stdin.close()
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(5)
    answer = {} if answers.empty() else answers.get()
    if "result" not in answer:
        readers[1].join(1)
        cause = answer.get("error", {}).get("message") or "".join(log[-6:]) or "It gave no answer."
        raise UserError(f"Codex did not list its hooks. {one_line(cause, 400)}")
    return answer["result"]["data"][0]
