"""Reads the output of `go test`, and gives it back as it would be without `-v`."""

import json
import re
from collections import defaultdict, deque
from contextlib import suppress

from stackd.workspace.results.found import Found, Outcome

_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
# Output that lacks a final newline runs into these lines.
_TURN = re.compile(r"=== (RUN|PAUSE|CONT|NAME) +(\S*)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL)\t(\S+)(?:\t(?:[\d.]+s|\(cached\))| \[\w+ failed\])")
_MOST_LINES = 2000


class Go:
    def __init__(self) -> None:
        self.runs: list[Found] = []
        self._package = _Package()
        self._json: defaultdict[str, _Package] = defaultdict(_Package)

    def read(self, line: str) -> list[str]:
        """Take one line. Returns the lines to show for it, which may be held for a while."""
        if line.startswith('{"Time":'):
            with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
                event = json.loads(line)
                self._read(self._json[event["Package"]], event["Output"].rstrip("\n"))
            return [line]
        return self._read(self._package, line)

    def rest(self) -> list[str]:
        """The lines still held, of a package that did not end."""
        return self._package.shown()

    def _read(self, package: "_Package", line: str) -> list[str]:
        if not (end := _PACKAGE.match(line)):
            return package.read(line)
        ok = end[1] != "FAIL"
        self.runs.append(package.found(end[2], ok))
        shown = [] if ok else package.shown()
        package.clear()
        return [*shown, line]


class _Package:
    """The output of one package, whose name comes last."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._tests = Found()
        self._running: set[str] = set()
        self._current = ""
        self._verbose = self._ended = False
        self._logs: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_MOST_LINES))
        self._held: deque[str] = deque(maxlen=_MOST_LINES)

    def read(self, line: str) -> list[str]:
        if turn := _TURN.search(line):
            self._verbose, self._current = True, turn[2]
            if turn[1] == "RUN":
                self._running.add(turn[2])
            return []
        if result := _RESULT.search(line):
            self._tests.add(result[2], _OUTCOMES[result[1]])
            self._running.discard(result[2])
            self._current = ""
            log = self._logs.pop(result[2], ())
            if self._verbose:
                if result[1] == "FAIL":
                    indent = line[: len(line) - len(line.lstrip())]
                    self._held.extend([line, *(indent + entry for entry in log)])
                return []
        self._ended |= line in ("PASS", "FAIL")
        if not self._verbose:
            return [line]
        own = self._current and line.startswith("    ")
        (self._logs[self._current] if own else self._held).append(line)
        return []

    def shown(self) -> list[str]:
        return [*(line for log in self._logs.values() for line in log), *self._held]

    def found(self, name: str, ok: bool) -> Found:
        found = Found()
        tests = self._tests.tests | dict.fromkeys(self._running, _OUTCOMES["FAIL"])
        # A test that fails for its subtests is not another failure.
        parents = {test.rpartition("/")[0] for test in tests if tests[test] == "failed"}
        for test, outcome in tests.items():
            if test not in parents:
                found.add(f"{name}::{test}", outcome)
        if not ok and "failed" not in tests.values():
            found.add(name, "failed")
        elif not self._verbose and not (ok and self._ended):
            found.add(name, "passed")  # It stands for the tests that were not named.
        if ok and not self._ended:
            found.unfinished = [*(f"{name}::{test}" for test in sorted(self._running)), name]
        return found
