"""Reads the output of `cargo test`."""

import re
from dataclasses import dataclass, field

from stackd.workspace.results.found import SOMEWHERE, Found, Outcome

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_TARGET = re.compile(r" +(?:Running (?!`\S*rustc ).*/([\w-]+)-[0-9a-f]{16}\b.*|Doc-tests (\S+))$")
_BEGIN = re.compile(r"running (\d{1,9}) tests?$")
_TEST = re.compile(r"test (.+?) \.\.\. (?:(ok|FAILED|ignored)(?:$|,| <))?")
_END = re.compile(
    r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; (\d{1,9}) measured"
)
# A doctest's line moves with every edit above it.
_VARYING = re.compile(r" \(line \d+\)| - (?:should panic|compile fail|compile)$")
_UNNAMED = "cargo test"


@dataclass(eq=False)
class _Binary:
    """One test program. It has no size until it says how many tests it will run."""

    target: str
    size: int | None = None
    tests: dict[str, Outcome | None] = field(default_factory=dict)
    failures: list[str] | None = None
    counts: tuple[int, int] | None = None
    """How many passed and failed, once it has ended."""


class Cargo:
    def __init__(self, expected: bool) -> None:
        """Unless Cargo is `expected`, "running 3 tests" alone may be another program's line."""
        self._expected = expected
        self._all: list[_Binary] = []
        self.open: list[_Binary] = []

    def read(self, line: str) -> None:
        if target := _TARGET.match(line):
            self._all.append(_Binary(target[1] or f"{target[2]}::doc"))
        elif begin := _BEGIN.match(line):
            if not self._all or self._all[-1].size is not None:
                self._all.append(_Binary(_UNNAMED))
            self._all[-1].size = int(begin[1])
            self.open.append(self._all[-1])
        elif not self.open:
            return
        elif end := _END.match(line):
            self._end([int(count) for count in end.groups()])
        elif line == "failures:":
            # Cargo prints this twice: above the failures' output, and then above their names.
            self.open[-1].failures = []
        elif (failures := self.open[-1].failures) is not None:
            if line.startswith("    "):
                failures.append(line.strip())
        elif test := _TEST.match(line):
            self.open[-1].tests[test[1]] = _OUTCOMES.get(test[2])

    def runs(self) -> list[Found]:
        known = [b for b in self._all if self._expected or b.counts or b.target != _UNNAMED]
        return [_found(binary) for binary in known]

    def _end(self, counts: list[int]) -> None:
        if binary := next((b for b in reversed(self.open) if b.size == sum(counts)), None):
            binary.counts = counts[0], counts[1]
            # Whatever began meanwhile was started by one of its tests.
            del self._all[self._all.index(binary) + 1 :]
            del self.open[self.open.index(binary) :]


def _found(binary: _Binary) -> Found:
    found = Found()

    def add(test: str, outcome: Outcome) -> None:
        found.add(f"{binary.target}::{_VARYING.sub('', test)}", outcome)

    # With --nocapture, a test's own output parts its name from its result.
    for test, outcome in binary.tests.items():
        add(test, outcome or ("passed" if binary.counts else "failed"))
    if not binary.counts:
        # A target with `harness = false` names no tests, and has no end.
        found.unfinished = [binary.target if binary.size is None else SOMEWHERE]
        return found
    passed, failed = binary.counts
    for test in (binary.failures or [])[:failed]:
        add(test, "failed")
    if failed and "failed" not in found.tests.values():
        found.add(binary.target, "failed")
    elif passed and not binary.tests:
        found.add(binary.target, "passed")  # With --quiet, it stands for the unnamed tests.
    return found
