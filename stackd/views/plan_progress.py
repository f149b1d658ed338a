"""A plan while it runs: a live table in a terminal, and plain lines otherwise."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from stackd.plans.overview import LABELS, Overview, Status, TaskView
from stackd.text import one_line, printable

COLOURS: dict[Status, str] = {
    "needs_you": "yellow",
    "running": "cyan",
    "stuck": "red",
    "error": "red",
    "limit": "red",
    "stopped": "yellow",
    "waiting": "dim",
    "merged": "green",
    "done": "dim",
}
"""In the order in which tasks get a row, when the terminal is too small for all."""


class Lines:
    """A line for each change. A reader that has gone, as after `| head`, does not end the plan."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._shown: dict[str, str] | None = None

    def note(self, text: str) -> None:
        with suppress(OSError):
            print(printable(text), file=self._stream, flush=True)

    def update(self, now: Overview) -> None:
        if self._shown is None:
            self.note(f"Running {Path(now.plan).name} onto {now.branch}: {now.counts}.")
            self._shown = {t.id: _state(t) for t in now.tasks if t.status != "running"}
        for task in now.tasks:
            if task.status != "waiting" and self._shown.get(task.id) != _state(task):
                self._shown[task.id] = _state(task)
                self.note(f"{time.strftime('%H:%M:%S')}  {task.id}: {_state(task)}")


class Board:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._now: Overview | None = None

    def note(self, text: str) -> None:
        with suppress(OSError):
            self._console.print(Text(printable(text)), soft_wrap=True)

    def update(self, now: Overview) -> None:
        self._now = now

    def __rich__(self) -> Group:
        if (now := self._now) is None:
            return Group(Text("Getting ready…", "dim"))
        room = max(1, self._console.height - 4)
        table = Table.grid(padding=(0, 2), expand=True)
        for ratio in (None, 2, None, 3):
            table.add_column(no_wrap=True, overflow="ellipsis", ratio=ratio)
        for task in most_telling(now, room):
            status = Text(LABELS[task.status], COLOURS[task.status])
            table.add_row(
                status, Text(one_line(task.title)), _clock(task), Text(_doing(task), "dim")
            )
        cost = "" if now.cost is None else f" · ${now.cost:,.2f}"
        head = Text(printable(f"{now.branch}: {now.counts}{cost}"), "bold")
        more = [Text(f"… and {len(now.tasks) - room:,} more", "dim")] * (len(now.tasks) > room)
        return Group(head, table, *more)


def most_telling(now: Overview, room: int) -> list[TaskView]:
    """As many tasks as there is room for, in the plan's order."""
    ranks = list(COLOURS)
    chosen = {task.id for task in sorted(now.tasks, key=lambda t: ranks.index(t.status))[:room]}
    return [task for task in now.tasks if task.id in chosen]


@contextmanager
def shown(to_stderr: bool) -> Iterator[Lines | Board]:
    stream = sys.stderr if to_stderr else sys.stdout
    console = Console(file=stream)
    if not stream.isatty() or console.is_dumb_terminal:
        yield Lines(stream)
        return
    board = Board(console)
    with Live(board, console=console, refresh_per_second=2, transient=True):
        yield board


def _state(task: TaskView) -> str:
    if task.commit:
        return f"merged as {task.commit[:10]} (proof: {task.proof})"
    said = one_line(task.question or task.summary, 300)
    return said if task.status == "running" else f"{LABELS[task.status]}. {said}"


def _clock(task: TaskView) -> str:
    seconds = int(sum((span.end or time.time()) - span.start for span in task.spans))
    return f"{seconds // 60}:{seconds % 60:02}" if task.spans else ""


def _doing(task: TaskView) -> str:
    if task.commit:
        return f"{task.commit[:10]}, proof: {task.proof}"
    working = task.spans and task.spans[-1].kind == "work" and task.spans[-1].end is None
    if working and task.log:
        with suppress(OSError, IndexError), Path(task.log).open("rb") as log:
            log.seek(max(0, os.fstat(log.fileno()).st_size - 2000))
            return one_line(log.read().decode(errors="replace").strip().splitlines()[-1])
    return one_line(task.question or task.summary)
