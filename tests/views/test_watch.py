import os
import re
import shlex
import subprocess
import tempfile

import pytest
from rich.cells import cell_len

from stackd.views.watch import screen
from stackd.views.watch.board import Board
from tests.support.daemon import STACKD, wait_for
from tests.support.scenes import Scene, nasty

QUESTION = "Which database should I use?"


class Terminal:
    """`stackd watch` in a tmux of its own, which notes the terminal's settings around it."""

    def __init__(self, folder, env):
        self.command, self.env = ["tmux", "-S", f"{folder}/tmux", "-f", os.devnull, "-u"], env

    def open(self, prefix=""):
        watch = f"{prefix} {shlex.join(STACKD)} watch"
        script = (
            f"trap : INT; before=$(stty -g); {watch}; echo status $?;"
            ' [ "$before" = "$(stty -g)" ] && echo restored; read line'
        )
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)

    def tmux(self, *args):
        done = subprocess.run([*self.command, *args], env=self.env, capture_output=True, text=True)
        return done.stdout

    def shows(self, text):
        return wait_for(lambda: text in (shown := self.tmux("capture-pane", "-p")) and shown)

    def colours(self):
        return re.findall(r"\x1b\[(?:\d+;)*3[0-8][;m]", self.tmux("capture-pane", "-p", "-e"))

    def quits_on(self, key):
        self.tmux("send-keys", key)
        assert "status 0" in self.shows("restored")
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"


@pytest.fixture
def terminal(daemon):
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(folder, daemon.env)
        yield terminal
        terminal.tmux("kill-server")


def test_it_follows_the_daemon_through_a_start_and_a_restart(terminal, daemon):
    terminal.open()
    terminal.shows("No sessions yet")
    assert not daemon.state.exists()

    daemon.start()
    work = Scene(daemon.send, check="make test")
    work.plan("Parse")
    terminal.shows("○ Parse")
    work.fail()
    terminal.shows("3 commands failed in a row")
    assert terminal.colours()

    daemon.kill()
    assert "○ Parse" in terminal.shows("The daemon is not running")
    daemon.start()
    Scene(daemon.send, "later", "Another task")
    work.stop(QUESTION)
    shown = terminal.shows(QUESTION)
    assert shown.index("● Needs you") < shown.index("Another task")
    assert "not running" not in shown

    terminal.tmux("send-keys", "Down")
    assert QUESTION not in terminal.shows("↑ 1 more session")
    terminal.tmux("resize-window", "-x", "120", "-y", "8")
    wait_for(lambda: len(terminal.shows("q quit").splitlines()[0]) == 120)
    terminal.quits_on("q")


def test_no_color_and_escapes_and_ctrl_c(terminal, send):
    nasty(send)
    terminal.open("NO_COLOR=1")
    assert "[red]x[/]" in terminal.shows("q quit")
    assert not terminal.colours()
    assert "pwn" not in terminal.tmux("display", "-p", "#{pane_title}")
    terminal.quits_on("C-c")


def test_a_snapshot_has_every_part_of_a_session(stackd, scene):
    work = scene(check="make test")
    work.plan("Parse", "Print")
    work.do("Parse", tokens=42_000)
    work.failure = "FAILED test_print"
    work.stop()
    work.start("Print")
    work.fail(2)
    work.stop(QUESTION, changed=["tests/test_print.py"])
    shown = stackd("watch")
    for part in (
        QUESTION,
        "✓ Parse unverified",
        "→ Print ◀ active",
        "make test  fails  FAILED test_print",
        "1/50 continuations",
        "42k/10M tokens",
        "$0.42/$25",
        "Continued the agent",
        "1 unverified · 1 test file changed",
    ):
        assert part in shown


def test_a_question_is_shown_with_its_options(stackd, scene):
    scene().stop(f"Two will do:\n1. SQLite\n2. Postgres\n{QUESTION}")
    assert re.search(r"1\. SQLite\n.*2\. Postgres\n.*Which database", stackd("watch"))


def test_those_that_need_the_user_come_first_unless_long_forgotten(stackd, scene):
    scene("forgotten", "Forgotten", at=1_700_000_000_000).stop(QUESTION)
    scene("asks", "Asks").stop(QUESTION)
    scene("breaks", "Breaks").stop("", finish="error")
    scene("works", "Works")
    scene("helper", "Helps", parent="works")
    scene("ends", "Ends").stop("Hello.")
    titles = re.findall(r"^● .+?  (\w+)", stackd("watch"), re.MULTILINE)
    assert titles == ["Asks", "Breaks", "Works", "Ends", "Forgotten"]


def test_it_fits_any_terminal_and_accounts_for_every_session(send, scene):
    nasty(send)
    for number in range(8):
        work = scene(f"busy{number}")
        work.plan(*(f"Part {part}" for part in range(30)))
        work.start("Part 20")
    board = Board()
    board.refresh()
    for width in (1, 20, 40, 80, 200):
        for height in (1, 2, 3, 4, 5, 8, 13, 24, 60):
            shown = screen.draw(board.cards, "", width, height).plain
            lines = shown.split("\n")
            assert len(lines) <= height
            assert max(map(cell_len, lines)) <= width
            if width >= 40 and height >= 4:
                more = re.search(r"↓ (\d+) more", shown)
                assert shown.count("● ") + int(more[1] if more else 0) == 9
    assert "→ Part 20 ◀ active" in screen.draw(board.cards, "", 80, 24, first=1).plain


def test_a_checks_failing_tests_are_counted_down(stackd, scene):
    work = scene(check="make test")
    for failing in (12, 3, 0):
        work.failure, work.tests = "FAILED" * bool(failing), {"total": 20, "failed": failing}
        work.edit()
        work.stop()
    assert "12 failing → 3 → 0" in stackd("watch")
