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
    def __init__(self, verbose: bool) -> None:
        """With `verbose`, `go test` was told to name every test."""
        self.runs: list[Found] = []
        self._verbose = verbose
        # By the package that `-json` names. Plain output has one package at a time, under "".
        self._packages: defaultdict[str, _Package] = defaultdict(_Package)
        self._interrupted: tuple[_Package, int] | None = None

    @property
    def open(self) -> bool:
        return self._packages[""].verbose

    def read(self, line: str) -> list[str]:
        """Take one line. Returns the lines to show for it, which may be held for a while."""
        if line.startswith('{"Time":'):
            with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
                event = json.loads(line)
                self._read(event["Package"], event["Output"].rstrip("\n"))
            return [line]
        return self._read("", line)

    def rest(self) -> list[str]:
        """The lines still held, of a package that did not end."""
        return self._packages[""].shown()

    def _read(self, key: str, line: str) -> list[str]:
        package = self._packages[key]
        if end := _PACKAGE.match(line):
            del self._packages[key]
            if package.running:
                self._interrupted = package, len(self.runs)
            ok = end[1] != "FAIL"
            self.runs.append(package.found(end[2], ok, self._verbose))
            return [line] if ok else [*package.shown(), line]
        if self._interrupted and not package.verbose and (result := _RESULT.match(line)):
            earlier, count = self._interrupted
            if result[2] in earlier.running:
                # The test still runs, so the summary line came from a nested `go test`.
                self._packages[key] = package = earlier
                self._interrupted = None
                del self.runs[count:]
                package.forget_after(result[2])
        return package.read(line)


class _Package:
    """The output of one package, whose name comes last."""

    def __init__(self) -> None:
        self.running: set[str] = set()
        self.verbose = self._ended = False
        self._tests: dict[str, Outcome] = {}
        self._current = ""
        self._logs: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_MOST_LINES))
        self._held: deque[str] = deque(maxlen=_MOST_LINES)

    def read(self, line: str) -> list[str]:
        text = line.lstrip()
        indent = line[: len(line) - len(text)]
        if not indent and (turn := _TURN.search(line)):
            self.verbose, self._current = True, turn[2]
            if turn[1] == "RUN":
                self.running.add(turn[2])
                self._tests[turn[2]] = "failed"  # Until its result is printed.
            return []
        result = _RESULT.search(line)
        # A test may log the output of other tests, or print that of a copy of itself.
        known = self.running if indent else self._tests
        if result and (result[2] in known or not self.verbose):
            self._tests[result[2]] = _OUTCOMES[result[1]]
            self.running.discard(result[2])
            self._current = ""
            log = self._logs.pop(result[2], ())
            if self.verbose:
                if result[1] == "FAIL":
                    self._held.extend([line, *(indent + entry for entry in log)])
                return []
        self._ended |= line in ("PASS", "FAIL")
        if not self.verbose:
            return [line]
        (self._logs[self._current] if self._current and indent else self._held).append(line)
        return []

    def forget_after(self, test: str) -> None:
        while self._tests and next(reversed(self._tests)) != test:
            self.running.discard(self._tests.popitem()[0])

    def shown(self) -> list[str]:
        return [*(line for log in self._logs.values() for line in log), *self._held]

    def found(self, name: str, ok: bool, verbose: bool) -> Found:
        found = Found()
        failed = [test for test, outcome in self._tests.items() if outcome == "failed"]
        # A test that fails for its subtests is not another failure.
        parents = {test.rpartition("/")[0] for test in failed}
        for test, outcome in self._tests.items():
            if test not in parents:
                found.add(f"{name}::{test}", outcome)
        if ok and not self._ended:
            found.unfinished = [*(f"{name}::{test}" for test in sorted(self.running)), name]
        if not ok and not failed:
            found.add(name, "failed")
        elif not self.verbose and not (ok and self._ended):
            # The package stands for its tests: they did not run, or were not named.
            found.add(name, "skipped" if verbose and ok else "passed")
        return found
