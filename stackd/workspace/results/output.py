"""Follows the whole output of a check, line by line, for the runners that report there."""

import re

from stackd.workspace.process import OUTPUT_BYTES
from stackd.workspace.results.cargo import Cargo
from stackd.workspace.results.found import Found
from stackd.workspace.results.go import Go

_COLOUR = re.compile(r"\x1b(?:\[[\d;]*m|\(B)")
_LONGEST_LINE = 8000


class Output:
    def __init__(self) -> None:
        self._go, self._cargo = Go(), Cargo()
        self._partial = b""
        self._quiet = ""
        self._differs = False

    def feed(self, chunk: bytes) -> None:
        whole, newline, partial = (self._partial + chunk).rpartition(b"\n")
        self._partial = partial[-_LONGEST_LINE:]
        shown = []
        for line in whole.decode(errors="replace").split("\n") if newline else ():
            plain = _COLOUR.sub("", line[-_LONGEST_LINE:]).removesuffix("\r")
            self._cargo.read(plain)
            lines = self._go.read(plain)
            self._differs |= not lines
            shown += lines
        self._show(shown)

    def close(self) -> list[Found]:
        if self._partial:
            self.feed(b"\n")
        self._cargo.close()
        self._show(self._go.rest())
        return self._go.runs + self._cargo.runs

    def without_verbose_go(self) -> str | None:
        """The end of the output, less what `go test -v` added. None if that is nothing."""
        return self._quiet if self._differs else None

    def _show(self, lines: list[str]) -> None:
        self._quiet = "\n".join(
            [self._quiet + lines[0], *lines[1:], ""] if lines else [self._quiet]
        )
        self._quiet = self._quiet[-OUTPUT_BYTES:]
