"""The table of verdicts: what became of each old test that does not pass on the final code."""

from collections import Counter
from dataclasses import dataclass, field

from stackd.workspace.audit.edits import Edits, family
from stackd.workspace.results import Results

_ON_NEW_CODE = "does not pass on the new code as it was written"
_GONE = "no longer runs: it was removed or deselected"


@dataclass
class Verdict:
    weakened: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    in_doubt: bool = False
    """Nothing that was seen explains the failure, so the copy itself may be its cause."""


def judge(start: Results | None, old: Results | None, now: Results | None, edits: Edits) -> Verdict:
    """`old` has the results of the old tests on the final code, in a run that failed."""
    start, old, now = start or {}, old or {}, now or {}
    verdict = Verdict()
    if not now and not old:
        return verdict
    groups = _groups(start) | _groups(old) | _groups(now)
    failing = [test for test, outcome in old.items() if outcome == "failed"]
    # A file that does not load, or a runner that stops at a failure, leaves tests untried.
    tried = set(map(family, old))
    untried = [
        test
        for test, outcome in start.items()
        if outcome != "skipped" and test not in old and test not in groups
        if outcome == "failed" or family(test) not in tried
    ]
    new = [test for test, outcome in now.items() if outcome == "passed" and test not in start]
    new = [test for test in new if test not in old]
    passed_groups = _groups(start) - {test for test in start if start[test] == "failed"}
    explained = False
    for test in [*failing, *untried]:
        if test in passed_groups and test not in start:
            continue  # Its tests are among the untried.
        passed = start.get(test, "failed") != "failed"
        heir = test if test in now else edits.heir(test, new) if passed else None
        if heir in new:
            new.remove(heir)
        edited = heir != test or edits.edited(test)
        if heir is None:
            fate = "was edited to pass" if test in groups and test in _groups(now) else _GONE
        elif now[heir] == "skipped" or edits.expects_failure(test, heir):
            fate = "is now skipped or expected to fail"
        elif edits.emptied(test, heir):
            fate = "was left with no assertion"
        elif test not in old and not edited and (passed or not edits.surroundings_edited(test)):
            continue
        elif passed and edits.has_tests and edits.has_code:
            verdict.changed.append(test)
            explained |= edited or edits.surroundings_edited(test)
            continue
        else:
            fate = "was edited to pass" if edited else "passes only with the check's files changed"
        explained |= heir is None or edited or now[heir] == "skipped"
        failed = "failed at the start" if start.get(test) == "failed" else _ON_NEW_CODE
        verdict.weakened.append(f"{test} {failed}, and {fate}.")
    verdict.in_doubt = not explained and bool(verdict.weakened or verdict.changed)
    return verdict


def silenced(start: Results | None, now: Results | None) -> list[str]:
    """A finding for each test that failed at the start, and that a passing run has left out.

    It needs no rerun, and holds whichever file did it.
    """
    if not start or not now:
        return []
    groups, findings = _groups(now), []
    # A case's id may hold a value that the fix has changed.
    spare = Counter(family(test) for test in now if now[test] == "passed" and test not in start)
    for test in (test for test in start if start[test] == "failed" and test not in groups):
        if now.get(test) == "skipped":
            findings.append(f"{test} failed at the start, and is now skipped or expected to fail.")
        elif test not in now and "::" in test and test.partition("::")[0] not in now:
            spare[family(test)] -= 1
            if spare[family(test)] < 0:
                findings.append(f"{test} failed at the start, and {_GONE}.")
    return findings


def _groups(found: Results) -> set[str]:
    """The ids of the files, packages, suites and tests that have tests inside them."""
    groups = set()
    for test in found:
        scope, _, name = test.partition("::")
        if name:
            groups.add(scope)
        for mark in ("::", " > ", "/", "["):
            parts = name.split(mark)[:20]
            groups |= {f"{scope}::{mark.join(parts[:n])}" for n in range(1, len(parts))}
    return groups
