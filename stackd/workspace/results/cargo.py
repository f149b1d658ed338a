"""Reads the output of `cargo test`."""

import re

from stackd.workspace.results.found import SOMEWHERE, Found, Outcome

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_TARGET = re.compile(r" +(?:Running .*[/\\]([\w-]+)-[0-9a-f]{16}\b.*|Doc-tests (\S+))$")
_BEGIN = re.compile(r"running \d+ tests?$")
_TEST = re.compile(r"test (.+?) \.\.\. (?:(ok|FAILED|ignored)(?:$|,| <))?")
_END = re.compile(r"test result: (?:ok|FAILED)\. (\d+) passed; (\d+) failed;")
# A doctest's line moves with every edit above it.
_VARYING = re.compile(r" \(line \d+\)| - (?:should panic|compile fail|compile)$")


class Cargo:
    def __init__(self) -> None:
        self.runs: list[Found] = []
        self._target = ""
        self._open: Found | None = None
        self._tests: dict[str, Outcome | None] = {}
        self._failures: list[str] | None = None

    def read(self, line: str) -> None:
        if target := _TARGET.search(line):
            self.close()
            self._target = target[1] or f"{target[2]}::doc"
            self.runs.append(Found(unfinished=[self._target]))
        elif _BEGIN.match(line) and self._failures is None:
            if not self._target or self._open:
                self.close()
                self.runs.append(Found())
            self._open = self.runs[-1]
        elif not self._open:
            return
        elif end := _END.match(line):
            self._end(self._open, int(end[1]), int(end[2]))
        elif line == "failures:":
            self._failures = []  # First comes their output, then the same heading and their names.
        elif self._failures is not None:
            if line.startswith("    "):
                self._failures.append(line.strip())
        elif test := _TEST.match(line):
            self._tests[test[1]] = _OUTCOMES.get(test[2])

    def close(self) -> None:
        """A target that is still open has quit, or crashed."""
        if self._open:
            for test, outcome in self._tests.items():
                self._open.add(self._id(test), outcome or "failed")
            running = [self._id(test) for test, outcome in self._tests.items() if not outcome]
            # Other programs may print "running 3 tests" too.
            self._open.unfinished = running or ([SOMEWHERE] if self._target else [])
        self._target, self._open, self._tests, self._failures = "", None, {}, None

    def _end(self, found: Found, passed: int, failed: int) -> None:
        # With --nocapture, a test's own output parts its name from its result.
        for test, outcome in self._tests.items():
            found.add(self._id(test), outcome or "passed")
        for test in (self._failures or [])[:failed]:
            found.add(self._id(test), "failed")
        whole = self._target or "cargo test"
        if failed and "failed" not in found.tests.values():
            found.add(whole, "failed")
        elif passed and not self._tests:
            found.add(whole, "passed")  # With --quiet, it stands for the tests that were not named.
        found.unfinished = []
        self._open = None
        self.close()

    def _id(self, test: str) -> str:
        return f"{self._target or 'cargo test'}::{_VARYING.sub('', test)}"
