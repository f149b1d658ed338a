"""Decides whether a check's exit status of 0 agrees with its tests' results."""

import re

from stackd.workspace.results.found import SOMEWHERE, Results
from stackd.workspace.shell import Ran

_MOST_NAMES = 20
_LONGEST_NAME = 200
# As in `! pytest tests/test_bug.py`, which asks for a failing test.
_NEGATED = re.compile(r"\s*! [^;&|\n]*")


def compare(ran: Ran, now: Results | None, start: Results | None) -> Ran:
    """`ran` with its `tests`, and as `failed` with an `objection` if they contradict a pass."""
    ran, start = ran.copy(), start or {}
    unfinished = ran.pop("unfinished", [])
    failing = [test for test, outcome in (now or {}).items() if outcome == "failed"]
    green = ran["status"] == "passed" and not _NEGATED.fullmatch(ran["command"])
    if green and (problem := _contradiction(unfinished, failing, now, start)):
        ran["status"], ran["objection"] = "failed", f"The check exited with 0, but {problem}."
    if now is not None:
        unrun = _unrun(now, start) if ran["status"] == "failed" else 0
        ran["tests"] = {
            "total": len(now) + unrun,
            "failed": len(failing) + unrun,
            "skipped": sum(outcome == "skipped" for outcome in now.values()),
            "failing": _first(failing),
            "broken": _first([test for test in failing if start.get(test) == "passed"]),
        }
    return ran


def _contradiction(
    unfinished: list[str], failing: list[str], now: Results | None, start: Results
) -> str:
    for place in unfinished:
        if _lost_tests(place, now or {}, start):
            where = f" in {_first([place])[0]}" if place else ""
            return f"the test runner quit{where} before it had finished"
    if failing:
        return f"{_first(failing)[0] if len(failing) == 1 else f'{len(failing)} tests'} failed"
    if start and now is None:
        return "it gave no test results, though it did at the start"
    if start and not now:
        return "it ran no test, though it did at the start"
    return ""


def _lost_tests(place: str, now: Results, start: Results) -> bool:
    """True if a test did not finish because its runner exited early at `place`."""
    if place == SOMEWHERE or now.get(place) == "failed":
        return True
    if place in start:
        return start[place] == "failed" and now.get(place) == "skipped"
    return any(test.startswith(f"{place}::") and test not in now for test in start)


def _unrun(now: Results, start: Results) -> int:
    """How many tests count as failing because they did not run: a syntax error is no progress."""
    missing = sum(
        outcome == "failed" or now.get(test.partition("::")[0]) == "failed"
        for test, outcome in start.items()
        if test not in now
    )
    # A test that was renamed is missing too, but leaves the total as it was.
    return max(0, min(missing, len(start) - len(now)))


def _first(tests: list[str]) -> list[str]:
    return [" ".join(test[:_LONGEST_NAME].splitlines()) for test in sorted(tests)[:_MOST_NAMES]]
