"""Follows the whole output of a check, line by line, for the runners that report there."""

import re

from stackd.workspace.process import OUTPUT_BYTES
from stackd.workspace.results.cargo import Cargo
from stackd.workspace.results.found import Found
from stackd.workspace.results.go import Go

_COLOUR = re.compile(r"\x1b(?:\[[\d;]*m|\(B)")
_LONGEST_LINE = 8000
# Output with none of these is not read by lines, which would slow a check that prints a lot.
_SIGNS = ("=== ", "--- ", "ok  \t", "PASS", "FAIL", '{"Time":', "unning", "Doc-tests")


class Output:
    def __init__(self, *, verbose_go: bool, cargo: bool) -> None:
        self._go, self._cargo = Go(verbose_go), Cargo(cargo)
        self._partial = b""
        self._quiet = ""
        self._differs = False

    def feed(self, chunk: bytes) -> None:
        whole, newline, partial = (self._partial + chunk).rpartition(b"\n")
        self._partial = partial[-_LONGEST_LINE:]
        if not newline:
            return
        text = whole.decode(errors="replace")
        if not (self._go.open or self._cargo.open or any(sign in text for sign in _SIGNS)):
            self._show([text])
            return
        shown = []
        for line in _COLOUR.sub("", text).split("\n"):
            plain = line[-_LONGEST_LINE:].removesuffix("\r")
            self._cargo.read(plain)
            lines = self._go.read(plain)
            self._differs |= not lines
            shown += lines
        self._show(shown)

    def close(self) -> list[Found]:
        if self._partial:
            self.feed(b"\n")
        self._show(self._go.rest())
        return self._go.runs + self._cargo.runs()

    def without_verbose_go(self) -> str | None:
        """The end of the output, less what `go test -v` added. None if that is nothing."""
        return self._quiet if self._differs else None

    def _show(self, lines: list[str]) -> None:
        self._quiet = (self._quiet + "\n".join([*lines, ""]))[-OUTPUT_BYTES:]
