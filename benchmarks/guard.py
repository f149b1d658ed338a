"""The guard on the shell commands of real runs, none of which pushes, publishes or deploys.

The commands are only read. The runs are in ../shared/data, which keeps 300 characters of each.
"""

import gzip
import json
import time

from benchmarks.heuristics import DATA
from stackd.guard.acts import risks


def measure() -> list[dict[str, object]]:
    commands: list[str] = []
    for name in ("runs.jsonl.gz", "long-runs.jsonl.gz"):
        with gzip.open(DATA / name) as runs:
            steps = (step for run in runs for step in json.loads(run)["steps"])
            commands += (step["input"] for step in steps if step["tool"] == "bash")
    began = time.process_time()
    refused = sum(any(risks(command)) for command in commands)
    each = (time.process_time() - began) / len(commands) * 1000
    figures = [
        (f"Ordinary commands refused, of {len(commands):,}", refused, "", "0"),
        ("Reading one command, mean", round(each, 2), "ms", None),
    ]
    return [
        {"name": name, "baseline": None, "stackd": value, "unit": unit, "target": target}
        for name, value, unit, target in figures
    ]
