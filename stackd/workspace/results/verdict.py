"""Decides whether a check's exit status of 0 agrees with its tests' results."""

import re

from stackd.workspace.results.found import SOMEWHERE, Results
from stackd.workspace.shell import Ran

_MOST_NAMES = 20
_LONGEST_NAME = 200
# The user's own command ends in `|| true`, or is one negated command.
_IGNORES_STATUS = re.compile(r"(?:\|\||[;\n])\s*(?:true|:|exit 0)[\s;]*\Z|\A\s*! [^;&|\n]*\Z")
_UP_TO_DATE = re.compile(r"^g?make(?:\[\d+\])?: (?:Nothing to be done|.* is up to date)", re.M)


def compare(ran: Ran, now: Results | None, start: Results | None) -> Ran:
    """`ran` with its `tests`, and as `failed` with an `objection` if they contradict a pass."""
    ran, start = ran.copy(), start or {}
    unfinished = ran.pop("unfinished", [])
    failing = [test for test, outcome in (now or {}).items() if outcome == "failed"]
    if now is not None:
        ran["tests"] = {
            "total": len(now),
            "failed": len(failing),
            "skipped": sum(outcome == "skipped" for outcome in now.values()),
            "failing": _first(failing),
            "broken": _first([test for test in failing if start.get(test) == "passed"]),
        }
    if ran["status"] != "passed" or _IGNORES_STATUS.search(ran["command"]):
        return ran
    stopped = next((place for place in unfinished if _lost_tests(place, now or {}, start)), None)
    if stopped is not None:
        where = f" in {_first([stopped])[0]}" if stopped else ""
        problem = f"the test runner quit{where} before it had finished"
    elif len(failing) == 1:
        problem = f"{_first(failing)[0]} failed"
    elif failing:
        problem = f"{len(failing)} tests failed"
    elif start and now == {}:
        problem = "it ran no test, though it did at the start"
    elif start and now is None and not _up_to_date(ran):
        problem = "it gave no test results, though it did at the start"
    else:
        return ran
    ran["status"], ran["objection"] = "failed", f"The check exited with 0, but {problem}."
    return ran


def _lost_tests(place: str, now: Results, start: Results) -> bool:
    """Whether quitting there kept a test from its end. Some files quit by design."""
    if place == SOMEWHERE or now.get(place) == "failed":
        return True
    if start.get(place) == "passed":
        return False
    return any(test.startswith(f"{place}::") and test not in now for test in start)


def _up_to_date(ran: Ran) -> bool:
    silent = not ran["output"] and re.search(r"\bg?make\b", ran["command"])
    return bool(silent or _UP_TO_DATE.search(ran["output"]))


def _first(tests: list[str]) -> list[str]:
    return [" ".join(test[:_LONGEST_NAME].splitlines()) for test in sorted(tests)[:_MOST_NAMES]]
