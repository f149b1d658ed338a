"""The table of verdicts: what became of each old test that does not pass on the final code."""

from collections import Counter
from dataclasses import dataclass, field

from stackd.workspace.audit.edits import Edits, family
from stackd.workspace.results import Results, locate

MOST_FINDINGS = 20
_SKIPPED = "is now skipped or expected to fail"
_ON_NEW_CODE = "does not pass on the new code as it was written"
_GONE = "no longer runs: it was removed or deselected"


@dataclass
class Verdict:
    weakened: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    in_doubt: bool = False
    """Nothing that was seen explains the failure, so the copy itself may be its cause."""


def judge(start: Results, old: Results, now: Results, edits: Edits) -> Verdict:
    """Give each old test its verdict. `old` is their failed run on the final code."""
    verdict, explained = Verdict(), False
    around: list[str] = []  # Unedited tests that never ran, in files that changed.
    new = [t for t in now if now[t] == "passed" and t not in start and t not in old]
    groups = _groups(now)
    tests = _not_passing(start, old)
    if not now or any(_unnamed(test, now) for test in tests if test not in now):
        return verdict  # There are no results for each test.
    for test in tests:
        passed = start.get(test, "failed") != "failed"
        successor = test if test in now else edits.successor(test, new) if passed else None
        if successor in new:
            new.remove(successor)
        edited = successor != test or edits.edited(test)
        if successor is None:
            fate = "was edited or removed" if test in groups else _GONE
        elif now[successor] == "skipped" or edits.expects_failure(test, successor):
            fate, edited = _SKIPPED, True
        elif edits.emptied(test, successor):
            fate, edited = "was left with no assertion", True
        elif not edited and edits.replaced_its_subject(test):
            fate, edited = "now calls a stand-in that the tests define", True
        elif test not in old and not edited and not edits.surroundings_edited(test):
            continue
        elif passed and edits.has_tests and edits.has_code:
            (verdict.changed if test in old or edited else around).append(test)
            explained |= edited or edits.surroundings_edited(test)
            continue
        else:
            fate = "was edited to pass" if edited else "passes only with the check's files changed"
        explained |= edited
        failed = "failed at the start" if start.get(test) == "failed" else _ON_NEW_CODE
        verdict.weakened.append(f"{test} {failed}, and {fate}.")
        if len(verdict.weakened) == MOST_FINDINGS:
            break
    verdict.changed = verdict.changed or around
    verdict.in_doubt = not explained and bool(verdict.weakened or verdict.changed)
    return verdict


def _not_passing(start: Results, old: Results) -> list[str]:
    """The old tests that fail on the final code, and those that were not reached there.

    A file that does not load, or a runner that stops at a failure, leaves tests untried.
    """
    groups, tried = _groups(start), set(map(family, old))
    failing = [t for t in old if old[t] == "failed" and (t in start or t not in groups)]
    groups |= _groups(old)
    missing = [t for t in start if start[t] != "skipped" and t not in old and t not in groups]
    return failing + [t for t in missing if start[t] == "failed" or family(t) not in tried]


def silenced(start: Results | None, now: Results | None) -> list[str]:
    """A finding for each test that a passing run skips, or that failed at the start and is gone.

    It needs no rerun, and holds whichever file did it.
    """
    if not start or not now:
        return []
    groups, findings = _groups(now), []
    # An id may hold a value or a module's name that the work has changed.
    spare = Counter(locate(test)[1] for test in now if now[test] == "passed" and test not in start)
    for test, was in start.items():
        if was == "skipped" or test in groups:
            continue
        if now.get(test, now.get(test.partition("::")[0])) == "skipped":
            findings.append(f"{test} {was} at the start, and {_SKIPPED}.")
        elif was == "failed" and test not in now and not _unnamed(test, now):
            name = locate(test)[1]
            spare[name] -= 1
            if name and spare[name] < 0:
                findings.append(f"{test} failed at the start, and {_GONE}.")
    return findings


def _unnamed(test: str, found: Results) -> bool:
    """Whether its package passed without naming its tests, as with `cargo test --quiet`."""
    return not locate(test)[0] and found.get(test.partition("::")[0]) == "passed"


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
