"""What the readers of results share: the outcomes, and the form of a test's id."""

import os
import re
from dataclasses import dataclass, field
from typing import Literal

Outcome = Literal["passed", "failed", "skipped"]
Results = dict[str, Outcome]

OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed", "skipped": "skipped"}

SOMEWHERE = ""
"""In `Found.unfinished`: a runner certainly quit, whatever the start had."""

_WORST_LAST = ("skipped", "passed", "failed")
_SOURCE = re.compile(r".*\.(?:py|[cm]?[jt]sx?|rs|rb|php|java|kt|cs|t|bats|sh|txt|rst|md)")


class Unreadable(Exception):
    """Results were written, and cannot be read. The text says why."""


@dataclass
class Found:
    """The results of one run of one runner."""

    tests: Results = field(default_factory=dict)
    unfinished: list[str] = field(default_factory=list)
    """The tests, files or packages in which it quit."""

    def add(self, test: str, outcome: Outcome) -> None:
        """Of two tests with one name, the worse counts."""
        test = test.encode(errors="backslashreplace").decode()
        self.tests[test] = max(outcome, self.tests.get(test, outcome), key=_WORST_LAST.index)


def relative(path: str, root: str) -> str:
    """A path from the root, if it is absolute and lies inside."""
    return path.removeprefix(root.rstrip(os.sep) + os.sep)


def locate(test_id: str) -> tuple[str | None, str]:
    """The test's file, where the id tells it, and its own name without parameters.

    The name is empty if the id stands for a whole file or package.
    """
    scope, _, name = test_id.partition("::")
    # A Go package may be called `example.com/lib.js`, but its tests' names give it away.
    go = not scope.endswith(".py") and re.fullmatch(r"((?:Test|Example|Fuzz)\w*)(/\S*)?", name)
    if go:
        return None, go[1]
    file = scope if _SOURCE.fullmatch(scope) else None
    if file and not file.endswith(".py"):
        return file, name.rpartition(" > ")[2]
    return file, name.partition("[")[0].rpartition("::")[2].rpartition(" > ")[2]
