"""What a plan costs beyond its agents and checks, and what `--jobs` gains.

Run from the repository's root: python -m benchmarks.plans
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest import mock

from stackd.host import sandbox
from stackd.plans import overview, readers, schedule
from stackd.plans.state import Header, Record
from stackd.views.plan import listing
from stackd.workspace import results
from tests.support.host import Host
from tests.support.plans import Queue, agent, checklist, run_command

REPLY_SECONDS = 10
FILES = 5000
ROUNDS = 7


def timed(work, *args) -> float:
    began = time.perf_counter()
    work(*args)
    return time.perf_counter() - began


def twelve_tasks(jobs: int) -> float:
    """On OpenCode 1. Each task takes two replies: a command, and its report."""
    names = [f"t{number}" for number in range(12)]
    with Host(files={"plan.md": checklist(**dict.fromkeys(names, ""))}) as host:
        for name in names:
            script = agent(host, name)
            script.steps = lambda r, answer=script.steps: answer(r).but(delay=REPLY_SECONDS)
        return timed(lambda: host.execute(*run_command(host, "--jobs", str(jobs)), timeout=1200))


def own_time(root: Path) -> tuple[float, float]:
    """Medians for `git worktree add`, and for a task from its worktree to that one's removal.

    Its agent takes a second, and every task has the same check. Those two times are taken off.
    """
    files = {f"src/{n // 50}/{n}.py": f"value_{n} = {n}\n" * 100 for n in range(FILES)}
    names = [f"t{number}" for number in range(ROUNDS)]
    plan = "".join(f"- [ ] {name}\n  check: `test -f t0.txt`\n" for name in names)
    queue, baseline, ours, theirs = Queue(root, plan, files), [], [], []

    def task(name: str) -> None:
        queue.start(name)
        queue.record(name).measured = True
        theirs.append(timed(time.sleep, 1))
        assert queue.work(name, f": > {name}.txt").stage == "merged"
        queue.worktrees.remove(queue.folder(name))

    def check(*args, run=results.run, **options):
        began = time.perf_counter()
        ran = run(*args, **options)
        theirs.append(time.perf_counter() - began)
        return ran

    for name in names:
        add = ["git", "worktree", "add", "--quiet", "--detach", root / name]
        baseline.append(timed(lambda add=add: subprocess.run(add, cwd=queue.project, check=True)))
        theirs.clear()
        with mock.patch.object(results, "run", check):
            ours.append(timed(task, name) - sum(theirs))
    return median(baseline), median(ours)


def at_size(root: Path, count: int) -> tuple[float, float]:
    """Seconds to read and list a plan, and to choose with half of it landed. No start-up."""
    file = root / f"{count}.md"
    after = {f"t{n}": f"t{n - 10}, t{n - 7}" if n >= 10 else "" for n in range(count)}
    file.write_text(checklist(**after))
    plan = readers.read(file)
    header = Header(file="", project="", branch="", host="")
    landed = plan.tasks[: count // 2]
    records = {task.key: Record(id=task.id, title=task.title, stage="merged") for task in landed}
    show = min(timed(lambda: listing(overview.current(readers.read(file)))) for _ in range(15))
    return show, min(timed(schedule.choose, plan, header, records, (), 4) for _ in range(200))


def row(name: str, baseline: float, ours: float, unit: str, target: str) -> dict:
    scale = {"s": 1, "ms": 1000}[unit]
    figures = {"baseline": round(baseline * scale, 3), "stackd": round(ours * scale, 3)}
    return {"name": name, **figures, "unit": unit, "target": target}


def measure_own() -> list[dict]:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        with mock.patch.dict(os.environ, sandbox.environment(root, os.environ["PATH"]), clear=True):
            small, large = at_size(root, 100), at_size(root, 1000)
            own = own_time(root)
    return [
        row("A task's worktree and merge, against `git worktree add`", *own, "ms", "3 times"),
        row("`plan show` at 1,000 tasks, against 100", small[0], large[0], "ms", "12 times"),
        row("Choosing the next task, likewise", small[1], large[1], "ms", "12 times"),
    ]


def measure() -> list[dict]:
    times = twelve_tasks(1), twelve_tasks(4)
    name = "Twelve tasks with `--jobs 4`, against `--jobs 1`"
    return [row(name, *times, "s", "a third"), *measure_own()]


if __name__ == "__main__":
    for each in measure():
        print(json.dumps(each))
