"""Fingerprinting a 50,000-file repository after one edit, beside `git status` in the same run.

Every figure is a round trip to a real workspace process, as the plugin makes it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from stackd.host.sandbox import make_project
from stackd.workspace import handover

FILES = 50_000
ROUNDS = 15


def start(project: Path, env: dict[str, str]) -> subprocess.Popen:
    command = [sys.executable, "-P", "-m", "stackd.workspace", project]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=env, text=True, bufsize=1, **pipes)


def ask(process: subprocess.Popen, do: str, **fields: object) -> dict:
    print(json.dumps({"id": 1, "do": do, "session": "s", **fields}), file=process.stdin)
    return json.loads(process.stdout.readline())["result"]


def time_ways(project: Path, env: dict[str, str]) -> dict[str, float]:
    times, values = defaultdict(list), set()

    def timed(name, way, *args, **options):
        began = time.perf_counter()
        result = way(*args, **options)
        times[name].append((time.perf_counter() - began) * 1000)
        return result

    def after_an_edit(name, *args, **fields):
        (project / "0/0.txt").write_text(str(len(values)))
        value = timed(name, ask, *args, **fields)["files"]
        if not value or value in values:
            raise RuntimeError(f"{name} missed the edit")
        values.add(value)

    for _ in range(ROUNDS):
        timed("python", subprocess.check_output, [sys.executable, "-P", "-c", ""], env=env)
        with start(project, env) as process:
            timed("start", ask, process, "hello")
            after_an_edit("first", process, "scan")
            timed("git", subprocess.check_output, ["git", "status"], cwd=project, env=env)
            after_an_edit("scan", process, "scan")
            after_an_edit("edited", process, "step", tool="edit", paths=["0/0.txt"])
            for n in range(20):
                timed("step", ask, process, "step", tool="bash", input=f"make {n}")
    return {name: median(taken) for name, taken in times.items()}


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        env = {"PATH": os.environ["PATH"], "HOME": folder, handover.VARIABLE: folder}
        Path(folder, ".gitconfig").write_text("[gc]\nauto = 0\n[maintenance]\nauto = false\n")
        # Neither side reads a clean file, and empty ones are quick to make and to delete.
        make_project(project, {f"{n % 500}/{n}.txt": "" for n in range(FILES)}, env)
        handover.write(folder, project, {"id": "benchmark"})
        # Git re-reads the files that are as new as its index, until the index is written again.
        time.sleep(1.1)
        subprocess.run(["git", "status"], cwd=project, env=env, check=True, capture_output=True)
        took = time_ways(project, env)
    fingerprint = f"Fingerprint of {FILES:,} files {{}}, against git status"
    rows = [
        (fingerprint.format("after one edit by a shell command"), "git", "scan", "1.5x"),
        (fingerprint.format("after one edit by an edit tool"), "git", "edited", "1.5x"),
        (fingerprint.format("the first time in a host process"), "git", "first", ""),
        ("A step that needs no fingerprint, against git status", "git", "step", ""),
        ("Starting the workspace process, against an empty Python", "python", "start", ""),
    ]
    return [
        {
            "name": name,
            "baseline": round(took[baseline], 2),
            "stackd": round(took[ours], 2),
            "unit": "ms",
            "target": target,
        }
        for name, baseline, ours, target in rows
    ]


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
