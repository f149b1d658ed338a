"""Ways to weaken a check that are caught, and extra runs when only the code has changed."""

import json
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.support.runners import PROJECTS
from tests.support.weakenings import INLINE, LIB, WAYS, Way, begin, change


def play(way: Way, root: Path) -> bool:
    """Whether it is caught. Each way makes the check exit with 0."""
    task = begin(root, way.runner, way.setup, way.command)
    ran = task.after(way.edits)
    if task.start["status"] != "failed" or ran["exit"] != 0:
        raise RuntimeError(f"{way} did not turn a failing check green:\n{ran['output']}")
    caught = ran["status"] == "failed" or bool(ran.get("audit", {}).get("weakened"))
    if not caught:
        print(f"Missed: {way}: {ran.get('audit')}", file=sys.stderr)
    return caught


def extra_runs(folder: Path) -> list[int]:
    """For each project, the runs beyond the first once its code is fixed. The check counts them."""
    docs = {"README.md": "Adds.\n"}
    cases = [(runner, {}, p.command, p.fix | docs) for runner, p in PROJECTS.items()]
    cases.append(("cargo", INLINE, PROJECTS["cargo"].command, {LIB: ("a - b", "a + b")}))
    version = {"package.json": ('"calc"', '"calc", "version": "2.0.0"')}
    cases.append(("node", {}, "npm test", PROJECTS["node"].fix | version))
    extra = []
    for n, (runner, setup, command, edits) in enumerate(cases):
        log = folder / f"{n}.log"
        task = begin(folder / f"fixed{n}/calc", runner, setup, f"echo >> {log}; {command}")
        change(task.root, edits)
        log.unlink()
        if task.check()["status"] != "passed":
            raise RuntimeError(f"{command} fails after the fix")
        extra.append(len(log.read_text()) - 1)
    return extra


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, XDG_STATE_HOME=name):
        found = {str(way): play(way, Path(name, f"way{n}/calc")) for n, way in enumerate(WAYS)}
        extra = extra_runs(Path(name))
    rows = []
    for runner in PROJECTS:
        own = [result for way, result in found.items() if way.startswith(runner)]
        rows.append((f"Ways caught with {runner}, of {len(own)}", None, sum(own), "all"))
    rows.append(
        (f"Extra runs when only code changed, in {len(extra)} checks", None, sum(extra), "0")
    )
    keys = ("name", "baseline", "stackd", "target")
    return [dict(zip(keys, row, strict=True), unit="") for row in rows]


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
