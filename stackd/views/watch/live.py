"""The loop. It sleeps until the daemon's stream, a key or a signal wakes it."""

import os
import re
import signal
import sys
import termios
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

from rich.console import Console
from rich.control import Control

from stackd import client
from stackd.errors import UserError
from stackd.views.watch import screen
from stackd.views.watch.board import Board

_DOWN = "The daemon is not running. This is what it last recorded."
_RETRY_SECONDS = 0.5
_REST_SECONDS = 0.1
# The daemon does not hear of a merge, so a running plan is looked at this often.
_PLAN_SECONDS = 1
_KEY = re.compile(rb"\x1b[\[O][AB]|[jkqQ]")
_MEANINGS = {b"A": "up", b"k": "up", b"B": "down", b"j": "down", b"q": "quit", b"Q": "quit"}
_SIGNALS = {
    signal.SIGINT: "quit",
    signal.SIGQUIT: "quit",
    signal.SIGTERM: "quit",
    signal.SIGTSTP: "suspend",
    signal.SIGWINCH: "resized",
}


class News(NamedTuple):
    what: str
    project: str = ""


def watch() -> None:
    console = Console()
    if sys.stdout.isatty() and not console.is_dumb_terminal:
        _Live(console).run()
        return
    board = Board()
    board.refresh()
    trouble = _DOWN if board.cards and not client.running() else ""
    console.print(screen.draw(board.cards, trouble, console.width, None, plans=board.plans))


class _Live:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._inbox: SimpleQueue[News] = SimpleQueue()
        self._board = Board()
        self._first = 0
        self._connected = bool(client.running())
        self._unreadable = ""

    def run(self) -> None:
        self._board.refresh()
        for number in _SIGNALS:
            signal.signal(number, lambda n, _: self._inbox.put(News(_SIGNALS[signal.Signals(n)])))
        for source in (_follow, _read_keys) if sys.stdin.isatty() else (_follow,):
            threading.Thread(target=source, args=(self._inbox,), daemon=True).start()
        while self._show() == "suspend":
            os.kill(os.getpid(), signal.SIGSTOP)

    def _show(self) -> str:
        """Holds the terminal until it is asked for, and returns why."""
        with _single_keys(), self._console.screen() as display:
            while True:
                width, height = self._console.size
                cards, plans = self._board.cards, self._board.plans
                trouble = self._unreadable or (_DOWN if cards and not self._connected else "")
                with self._console:  # In one write, so that nothing flickers.
                    self._console.control(Control.home())
                    display.update(screen.draw(cards, trouble, width, height, self._first, plans))
                batch = _batch(
                    self._inbox, _PLAN_SECONDS if any(p.running for p in plans) else None
                )
                for leaving in ("quit", "suspend"):
                    if News(leaving) in batch:
                        return leaving
                self._take(batch)

    def _take(self, batch: list[News]) -> None:
        links = [news.what for news in batch if news.what in ("connected", "lost")]
        changed = {news.project for news in batch if news.project}
        if links:
            self._connected = links[-1] == "connected"
        if links or changed or News("tick") in batch:
            started = time.monotonic()
            try:
                self._board.refresh(None if links or self._unreadable else changed)
                self._unreadable = ""
            except UserError as error:
                self._unreadable = str(error)
            # However busy the sessions are, reading them takes half of a core at most.
            time.sleep(max(_REST_SECONDS, time.monotonic() - started))
        first = self._first + batch.count(News("down")) - batch.count(News("up"))
        self._first = max(0, min(first, len(self._board.cards) - 1))


def _batch(inbox: SimpleQueue[News], seconds: float | None) -> list[News]:
    batch = []
    with suppress(Empty):
        batch.append(inbox.get(timeout=seconds))
        while True:
            batch.append(inbox.get_nowait())
    return batch or [News("tick")]


def _follow(inbox: SimpleQueue[News]) -> None:
    while True:
        # Looking at the lock first, because a connection would make systemd start a daemon.
        if client.running():
            with suppress(UserError):
                lines = client.stream()
                inbox.put(News("connected"))
                for line in lines:
                    inbox.put(News("event", line["project"]))
            inbox.put(News("lost"))
        time.sleep(_RETRY_SECONDS)


def _read_keys(inbox: SimpleQueue[News]) -> None:
    with suppress(OSError):
        while typed := os.read(sys.stdin.fileno(), 256):
            for key in _KEY.findall(typed):
                inbox.put(News(_MEANINGS[key[-1:]]))
    inbox.put(News("quit"))


@contextmanager
def _single_keys() -> Iterator[None]:
    if not sys.stdin.isatty():
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        with suppress(termios.error):  # The terminal itself may be gone.
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
