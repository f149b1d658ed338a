"""The daemon's speed and memory, each beside its baseline in the same run. Linux only.

Servers that are compared get the same events, in alternating batches. A `target` is the most that
`stackd` may be, in the row's unit. Memory is the resident set.

Run from the repository's root: python -m benchmarks.daemon [--long]
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from statistics import mean, median, quantiles

from benchmarks.daemon_load import Line, conversation, large_projects, sessions
from tests.support import vocabulary
from tests.support.daemon import Daemon, wait_for

STACKD = str(Path(sys.executable).with_name("stackd"))
DEPENDENCIES = "import aiohttp.web, watchdog.observers; from pydantic import BaseModel"
HISTORY = 2000
BATCHES, BATCH = 20, 200
FRAMES = 3000
IDLE_SECONDS = 5


def row(name: str, baseline: float | None, stackd: float, unit: str, target: float) -> dict:
    figures = {"baseline": baseline, "stackd": stackd, "unit": unit, "target": target}
    return {"name": name} | {k: round(v, 3) if type(v) is float else v for k, v in figures.items()}


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) * 1024 / 1e6


def cpu_ms(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6


def run_ms(daemon: Daemon, *command: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, env=daemon.env, cwd=daemon.project, check=True, capture_output=True)
    return (time.perf_counter() - began) * 1000


@contextmanager
def bare_server(folder: Path) -> Iterator[int]:
    process = subprocess.Popen([sys.executable, "-m", "benchmarks.daemon_load", folder])
    try:
        wait_for((folder / "bare.sock").exists)
        yield process.pid
    finally:
        process.terminate()
        process.wait()


def under_load(root: Path) -> list[dict]:
    with ExitStack() as stack:
        bare_pid = stack.enter_context(bare_server(root))
        small, large = (stack.enter_context(Daemon(root / name)) for name in ("small", "large"))
        loads = [
            (Line(root / "bare.sock"), sessions(small.project, 50), HISTORY),
            (Line(small.socket), sessions(small.project, 50), HISTORY),
            (Line(large.socket), sessions(large.project, 500), HISTORY * 10),
        ]
        for line, events, history in loads:
            for body in islice(events, history):
                line.post(body)
        times: list[list[float]] = [[], [], []]
        for _ in range(BATCHES):
            for (line, events, _), taken in zip(loads, times, strict=True):
                taken += [line.post(body) for body in islice(events, BATCH)]
        bare, usual, tenfold = map(median, times)
        bare_p99, p99, _ = (quantiles(taken, n=100)[98] for taken in times)
        memory = megabytes(bare_pid), megabytes(large.process.pid)
        return [
            row("Round trip with 50 live sessions, median", bare, usual, "ms", 3 * bare),
            row("Round trip with 50 live sessions, p99", bare_p99, p99, "ms", 10),
            row(
                "Round trip at 10 times the history and sessions", usual, tenfold, "ms", 1.5 * usual
            ),
            row("Memory without the vocabulary, 500 sessions", *memory, "MB", 70),
        ]


def with_large_projects(root: Path) -> list[dict]:
    """Each event is of the next project in turn. The mean includes stops and new frames."""
    with Daemon(root / "one") as one, Daemon(root / "twenty") as twenty:
        loads = []
        for daemon, count in ((one, 1), (twenty, 20)):
            line = Line(daemon.socket)
            setup, events = large_projects(daemon.project, count, FRAMES)
            for body in setup:
                line.post(body)
            with daemon.history() as history:
                if len(history.project(str(daemon.project / "0")).tree) < FRAMES:
                    raise RuntimeError("the frames were not made")
            loads.append((line, events))
        times: list[list[float]] = [[], []]
        for _ in range(BATCHES):
            for (line, events), taken in zip(loads, times, strict=True):
                taken += [line.post(body) for body in islice(events, BATCH)]
        name = f"twenty projects of {FRAMES:,} frames"
        found = [
            row(f"Round trip with {name} against one, {kind}", *both, "ms", 2 * both[0])
            for kind, both in (("median", [*map(median, times)]), ("mean", [*map(mean, times)]))
        ]
        memory = megabytes(one.process.pid), megabytes(twenty.process.pid)
        return [
            *found,
            row(f"Memory without the vocabulary, {name} against one", *memory, "MB", 70),
        ]


def with_vocabulary(root: Path) -> list[dict]:
    env = {"TIKTOKEN_CACHE_DIR": vocabulary.build(root / "vocabulary")}
    with Daemon(root / "counting", env) as daemon:
        line, pid = Line(daemon.socket), daemon.process.pid
        for body in islice(sessions(daemon.project, 50), HISTORY):
            line.post(body)
        daemon.call("stack_frame_push", title="Count", successCriteria="Tokens are counted")
        daemon.call("stack_context_info")
        if "tiktoken" not in Path(f"/proc/{pid}/maps").read_text():
            raise RuntimeError("the vocabulary was not loaded")
        time.sleep(6)  # The chores that follow the last event.
        before = cpu_ms(pid)
        time.sleep(IDLE_SECONDS)
        return [
            row("Memory with the vocabulary", None, megabytes(pid), "MB", 160),
            row(f"CPU in {IDLE_SECONDS} idle seconds", None, cpu_ms(pid) - before, "ms", 0),
        ]


def first_answer_ms(daemon: Daemon) -> float:
    began = time.perf_counter()
    with daemon:
        daemon.send("session.opened")
        return (time.perf_counter() - began) * 1000


def reload_ms(daemon: Daemon, number: int) -> float:
    daemon.user_policy.parent.mkdir(parents=True, exist_ok=True)
    began = time.perf_counter()
    daemon.user_policy.write_text(f"[limits]\nstalls = {10 + number}\n")
    wait_for(lambda: daemon.log.count("The policy of the user") > number)
    return (time.perf_counter() - began) * 1000


def commands(root: Path) -> list[dict]:
    daemon = Daemon(root / "small")
    starts = [
        (run_ms(daemon, sys.executable, "-c", DEPENDENCIES), first_answer_ms(daemon))
        for _ in range(7)
    ]
    with daemon:
        statuses = [
            (run_ms(daemon, sys.executable, "-c", "pass"), run_ms(daemon, STACKD, "status"))
            for _ in range(21)
        ]
        reload = max(reload_ms(daemon, number) for number in range(5))
    imports, start = map(median, zip(*starts, strict=True))
    python, status = map(median, zip(*statuses, strict=True))
    return [
        row("Start to first answer", imports, start, "ms", 2 * imports),
        row("stackd status", python, status, "ms", 5 * python),
        row("A saved policy is in force, slowest of 5", None, reload, "ms", 1000),
    ]


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        return [
            *under_load(root),
            *with_large_projects(root),
            *with_vocabulary(root),
            *commands(root),
        ]


def measure_long(events: int = 1_000_000) -> list[dict]:
    """Sessions of 500 events, ten at a time, over 100 projects. Flat means within a twentieth."""
    with tempfile.TemporaryDirectory() as folder, Daemon(folder) as daemon:
        line, sizes = Line(daemon.socket), []
        for wave in range(events // 5000):
            projects = [daemon.project / str((wave * 10 + n) % 100) for n in range(10)]
            for project in projects:
                project.mkdir(exist_ok=True)
            live = [islice(conversation(str(project), f"s{wave}"), 500) for project in projects]
            for bodies in zip(*live, strict=True):
                for body in bodies:
                    line.post(body)
            sizes.append(megabytes(daemon.process.pid))
    tenth = sizes[len(sizes) // 10]
    name = f"Memory after {events:,} events, against a tenth of the way"
    return [row(name, tenth, sizes[-1], "MB", 1.05 * tenth)]


if __name__ == "__main__":
    for found in measure_long() if "--long" in sys.argv else measure():
        print(json.dumps(found))
