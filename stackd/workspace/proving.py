"""The one way to run a check: with its tests' results, and an audit of a pass."""

import hashlib
import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackd.workspace import results
from stackd.workspace.checkpoints import CheckpointError, Checkpoints
from stackd.workspace.results import Results
from stackd.workspace.shell import Ran


def run(
    command: str,
    root: str | os.PathLike[str],
    seconds: float,
    cancel: threading.Event | None = None,
    *,
    task: str = "",
    start: bool = False,
    report: str = "",
    audit: bool = True,
    env: Mapping[str, str] | None = None,
) -> Ran:
    """Run a check. With `start`, keep its results as those at the start of `task`.

    Otherwise a pass gets an `audit` if there is something to say of it. That takes no run if the
    check's own files are as they were, one if it passes with them put back, and four at most.
    Each run may take `seconds`.
    """
    root, cancel = os.path.realpath(root), cancel or threading.Event()
    ran, now = results.run(command, root, seconds, cancel, report=report, env=env)
    if not task:
        return results.compare(ran, now, None)
    store = Checkpoints(root)
    kept = _kept(store, task, command)
    if start and kept is None and ran["status"] in ("passed", "failed"):
        _keep(store, task, command, now)
    first: Results | None = kept["results"] if kept else None
    ran = results.compare(ran, now, first)
    if start or not audit or ran["status"] != "passed":
        return ran

    from stackd.workspace.audit import Auditor, Cancelled, Check

    try:
        auditor = Auditor(Check(command, root, seconds, cancel, report, env or {}), store, task)
        if found := auditor.audit(now, first, start_is_known=kept is not None):
            ran["audit"] = found
    except Cancelled:
        ran["status"], ran["exit"] = "aborted", None
    return ran


def _file(store: Checkpoints, task: str, command: str) -> Path:
    name = hashlib.sha256(ascii(command).encode()).hexdigest()[:32]
    return store.folder(task) / f"results-{name}.json"


def _kept(store: Checkpoints, task: str, command: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads(_file(store, task, command).read_bytes()))
    except (OSError, ValueError, CheckpointError):
        return None


def _keep(store: Checkpoints, task: str, command: str, found: Results | None) -> None:
    # If they are lost, as on a full disk, an audit gets them again from a scratch copy.
    with suppress(OSError, CheckpointError):
        _file(store, task, command).write_text(json.dumps({"results": found}))
