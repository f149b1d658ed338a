"""Runs a check, unchanged, and finds the result of each of its tests."""

import os
import re
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from stackd.workspace import shell
from stackd.workspace.environment import environment
from stackd.workspace.results import hooks, recipes, records, reports
from stackd.workspace.results.found import Found, Results, Unreadable, locate
from stackd.workspace.results.output import Output
from stackd.workspace.results.verdict import compare
from stackd.workspace.shell import Ran

__all__ = ["Results", "compare", "locate", "run"]

# After a pipe, lines may be missing or out of order.
_FILTERED = re.compile(r"(?<!\|)(?<!2>&1 )\|(?!\|)|2>&1 \|(?!\|| tee )")


def run(
    command: str,
    root: str | os.PathLike[str],
    seconds: float,
    cancel: threading.Event | None = None,
    *,
    report: str = "",
    env: Mapping[str, str] | None = None,
) -> tuple[Ran, Results | None]:
    """The run, with the status that the command gave, and its results if it has any.

    Pass both to `compare`. With `report`, the results are those in the files that it names.
    """
    root, env = os.path.realpath(root), env or {}
    if report:
        before = reports.stamps(report, root)
        ran = shell.run(command, root, seconds, cancel, env=env)
        try:
            return _merged(ran, [reports.read(report, root, before)] if _ended(ran) else [])
        except Unreadable as error:
            return _without_results(ran, str(error))

    deadline = time.monotonic() + seconds
    project = recipes.read(command, root)
    with ExitStack() as stack:
        try:
            scratch = tempfile.TemporaryDirectory(prefix="stackd-", ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(scratch))
            ours = hooks.install(folder, project, {**environment(), **env})
        except OSError as error:
            ran = shell.run(command, root, seconds, cancel, env=env)
            return _without_results(ran, f"Test results need a temporary folder: {error.strerror}.")

        def attempt() -> tuple[Ran, list[Found]]:
            output = Output(verbose_go="GOFLAGS" in ours, cargo="cargo" in project.scripts)
            feed = None if _FILTERED.search(command) else output.feed
            left = deadline - time.monotonic()
            ran = shell.run(command, root, left, cancel, env={**env, **ours}, on_output=feed)
            runs = output.close()
            if "GOFLAGS" in ours:
                ran["output"] = output.without_verbose_go() or ran["output"]
            return ran, runs

        ran, runs = attempt()
        if ran["status"] == "failed" and hooks.refused(ran["output"], folder):
            ours.pop("NODE_OPTIONS", None)
            records.discard(folder)
            ran, runs = attempt()
        # The same failure must give the same output.
        ran["output"] = ran["output"].replace(folder.name, "stackd")
        try:
            return _merged(ran, runs + records.read(folder, root) if _ended(ran) else [])
        except Unreadable as error:
            return _without_results(ran, str(error))


def _ended(ran: Ran) -> bool:
    """True if the check ran to its end. Partial results would look like progress."""
    return ran["status"] in ("passed", "failed")


def _without_results(ran: Ran, notice: str) -> tuple[Ran, None]:
    ran["notice"] = notice.encode(errors="backslashreplace").decode()
    return ran, None


def _merged(ran: Ran, runs: list[Found]) -> tuple[Ran, Results | None]:
    merged = Found()
    for found in runs:
        merged.unfinished += found.unfinished
        for test, outcome in found.tests.items():
            # As in `pytest || pytest --last-failed`.
            if ran["status"] == outcome == "passed":
                merged.tests.pop(test, None)
            merged.add(test, outcome)
    if ran["status"] == "passed" and merged.unfinished:
        ran["unfinished"] = merged.unfinished
    # A runner that failed before its first test has not shown that no test fails.
    known = merged.tests or (runs and ran["status"] == "passed")
    return ran, merged.tests if known else None
