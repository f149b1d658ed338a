"""The overviews that runs have saved, as plain data. `stackd status` reads them, so it is light."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from stackd import paths
from stackd.client import locks

FILE = "overview.json"
LOCK = "lock"
_CUT_SHORT = "Its run was cut short."


def overviews() -> Iterator[dict[str, Any]]:
    """Each is corrected if its run has died. One that is damaged is mended by its next run."""
    for file in paths.plans_home().glob(f"*/*/{FILE}"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            plan = json.loads(file.read_bytes())
            if plan["running"] and not locks.is_held(file.parents[1] / LOCK):
                plan |= {"running": False, "outcome": "stopped", "summary": _CUT_SHORT}
                for task in (task for task in plan["tasks"] if task["status"] == "running"):
                    task |= {"status": "stopped", "summary": _CUT_SHORT}
            yield plan


def is_worktree(project: str) -> bool:
    """Whether a session there is a task's, which only its plan may go on with."""
    return "/work/" in project and project.startswith(f"{paths.plans_home().resolve()}/")
