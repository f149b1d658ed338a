"""A checkpoint of a 50,000-file repository after one edit, beside `git status` in the same run."""

import json
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from unittest.mock import patch

from stackd.host.sandbox import make_project
from stackd.workspace.checkpoints import Checkpoints

FILES = 50_000
ROUNDS = 15


def time_saves(project: Path) -> dict[str, float]:
    times = defaultdict(list)

    def timed(name, way, *args, **options):
        began = time.perf_counter()
        result = way(*args, **options)
        times[name].append((time.perf_counter() - began) * 1000)
        return result

    def save(name, task, number, changed):
        saved = timed(name, Checkpoints(project).save, task, number)
        if (saved["round"], len(saved["changed"])) != (number, changed):
            raise RuntimeError(f"{name} went wrong: {saved}")

    save("first", "task", 0, changed=0)
    for number in range(1, ROUNDS + 1):
        (project / f"{number}/{number}.txt").write_text("edited\n")
        timed("git", subprocess.check_output, ["git", "status"], cwd=project)
        save("round", "task", number, changed=number)
        save("start", f"task{number}", 0, changed=0)
    return {name: median(taken) for name, taken in times.items()}


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        env = {"PATH": os.environ["PATH"], "HOME": folder}
        Path(folder, ".gitconfig").write_text("[gc]\nauto = 0\n[maintenance]\nauto = false\n")
        # No two files are alike, as the first save reads and stores each.
        make_project(
            project, {f"{n % 500}/{n}.txt": f"line {n}\n" * 100 for n in range(FILES)}, env
        )
        # Git re-reads the files that are as new as its index, until the index is written again.
        time.sleep(1.1)
        subprocess.run(["git", "status"], cwd=project, env=env, check=True, capture_output=True)
        with patch.dict(os.environ, env, clear=True):
            took = time_saves(project)
    rows = [
        (f"A checkpoint after one edit in {FILES:,} files", "round", "2x"),
        ("The checkpoint at a task's start", "start", ""),
        ("The project's first checkpoint, of 55 MB", "first", ""),
    ]
    return [
        {
            "name": f"{name}, against git status",
            "baseline": round(took["git"], 2),
            "stackd": round(took[ours], 2),
            "unit": "ms",
            "target": target,
        }
        for name, ours, target in rows
    ]


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
