"""Benchmark runs, made up."""

import json
from pathlib import Path


def bash(command, output="", exit=0):
    return {"tool": "bash", "input": command, "output": output, "exit": exit}


def run(name, repeats=0, failures=0, **labels):
    """Three steps of real work, then so many failures, then so many repeats."""
    steps = [bash(f"cat {n}.py", f"file {n}") for n in range(3)]
    steps += [bash(f"make {n}", f"no rule for {n}", 2) for n in range(failures)]
    return {"id": name, "task": "Fix the bug", "steps": steps + steps[:1] * repeats, **labels}


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name
