"""How well and how fast the heuristics judge recorded runs: `python -m benchmarks.heuristics`.

The runs are in ../shared/data. The baseline flags a run when seven of its last twelve steps have
been seen before, in action and output, with digits masked.
"""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from statistics import median

from stackd.events.inbound import StepFinished
from stackd.events.outbound import Decision
from stackd.lab.recordings import runs as run_format
from stackd.lab.recordings.recording import Label
from stackd.lab.tuning import proposal
from stackd.lab.tuning.tally import Course, Tally
from stackd.policy.model import Policy
from stackd.scoring import stagnation
from stackd.scoring.scale import POP
from stackd.scoring.signals import Signals
from stackd.scoring.trail import Trail
from stackd.scoring.verdict import score_pop, score_push

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FILES = [DATA / "runs.jsonl.gz", DATA / "long-runs.jsonl.gz"]
FOLDS = 5
# Repeats and window.
GRID = list(product(range(5, 10), range(9, 15)))
# The child reads its own peak: on Linux, the rusage that a parent gets includes the parent's.
REPLAY = """
import re, resource, sys
from pathlib import Path
from stackd.cli import main
main(sys.argv[1:], standalone_mode=False)
status = Path("/proc/self/status")
if status.exists():
    print(int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]) / 2**10, file=sys.stderr)
else:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, file=sys.stderr)
"""


def replay(files):
    """The decisions, seconds and peak megabytes of the real command, start-up included."""
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", REPLAY, "replay", "--json", *files],
            env={"HOME": home, "PATH": os.environ["PATH"]},
            cwd=home,
            capture_output=True,
            check=True,
        )
        seconds = time.perf_counter() - started
    return [json.loads(line) for line in done.stdout.splitlines()], seconds, float(done.stderr)


def tally(runs, course_of):
    counted = Tally()
    for run in runs:
        label = Label(run["resolved"], "stuck_from" in run, run.get("stuck_from"))
        counted.add(course_of(run), label)
    return counted


def baseline(run):
    seen, recent = set(), []
    for index, step in enumerate(run["steps"]):
        key = re.sub(r"\d+", "0", step["input"] + step["output"])
        recent.append(key in seen)
        seen.add(key)
        if sum(recent[-12:]) >= 7:
            return Course(index)
    return Course()


def replayed(decisions):
    courses = {}
    for decision in decisions:
        courses.setdefault(decision["session"], Course()).add(Decision(**decision))
    return lambda run: courses.get(run["id"], Course())


@cache
def _policy(repeats, window):
    keys = {"heuristics.stagnation.repeats": repeats, "heuristics.stagnation.window": window}
    return Policy().changed(keys)


def _fires(trail, repeats, window):
    narrow = replace(
        trail, recent=trail.recent[-window:], failed_again=trail.failed_again[-window:]
    )
    return stagnation.score(Signals(trail=narrow), _policy(repeats, window)).value >= POP


def cross_validated(runs):
    """Each fold is judged with the repeats and window that did best on the other folds.

    A fold holds whole repositories that the tasks come from.
    """
    widest = Policy().changed({"heuristics.stagnation.window": max(w for _, w in GRID)})
    flags = {}
    for run in runs:
        trail, first = Trail(), flags.setdefault(run["id"], {})
        for index, step in enumerate(list(run_format.recording(run, "").entries)[1:]):
            trail.observe(step, False, widest)
            for repeats, window in GRID if sum(trail.recent) > 2 else ():
                if _fires(trail, repeats, window):
                    first.setdefault((repeats, window), index)

    def fold(run):
        return zlib.crc32(re.split("[-_]", run["task_id"])[0].encode()) % FOLDS

    def merit(others, point):
        t = tally(others, lambda run: Course(flags[run["id"]].get(point)))
        quiet = t.good_flagged <= proposal.GOOD_FLAGGED * t.good
        quiet &= t.moving_flagged <= proposal.MOVING_FLAGGED * t.moving
        return quiet, t.caught, -(t.late or 0), -t.good_flagged

    @cache
    def chosen(held_out):
        others = [run for run in runs if fold(run) != held_out]
        return max(GRID, key=lambda point: merit(others, point))

    return lambda run: Course(flags[run["id"]].get(chosen(fold(run))))


def scoring_times(runs):
    """Median microseconds for the first and the last thousand steps of one very long session."""
    policy, trail, times = Policy(), Trail(), []
    for index, fields in enumerate(step for run in runs[:500] for step in run["steps"]):
        step = StepFinished(id="e", project="/p", session="s", **fields)
        started = time.perf_counter()
        trail.observe(step, False, policy)
        signals = Signals(trail.failures, trail, frame_steps=index)
        score_push(signals, policy), score_pop(signals, policy)
        times.append((time.perf_counter() - started) * 1e6)
    return median(times[:1000]), median(times[-1000:]), len(times)


def row(name, before, value, unit, target):
    before, value = (None if x is None else round(x, 1) for x in (before, value))
    return {"name": name, "baseline": before, "stackd": value, "unit": unit, "target": target}


def stagnation_rows(base, ours, note):
    def share(name, part, whole, target):
        values = (100 * getattr(t, part) / getattr(t, whole) for t in (base, ours))
        return row(f"{name}, of {getattr(ours, whole)}{note}", *values, "%", target)

    return [
        share("Stuck runs caught", "caught", "stuck", ">= 92"),
        row(f"Median steps late{note}", base.late, ours.late, "steps", "<= 5"),
        share("Resolved runs flagged as stagnant", "good_flagged", "good", "<= 0.5"),
        share(
            "Unresolved runs still getting somewhere, flagged", "moving_flagged", "moving", "<= 11"
        ),
    ]


def measure():
    runs = [
        json.loads(line) for f in FILES for line in gzip.decompress(f.read_bytes()).splitlines()
    ]
    steps = sum(len(run["steps"]) for run in runs)
    decisions, seconds, megabytes = replay(FILES)
    few = sum(len(run["steps"]) for run in runs if "stuck_from" in run)
    base, ours = tally(runs, baseline), tally(runs, replayed(decisions))
    early, late, length = scoring_times(runs)
    pushed = 100 * ours.good_pushed / ours.good
    return [
        *stagnation_rows(base, ours, ""),
        *stagnation_rows(base, tally(runs, cross_validated(runs)), " (cross-validated)"),
        row(f"Resolved runs with any push advice, of {ours.good}", None, pushed, "%", "<= 10"),
        row("Scoring a step, early in a session", None, early, "µs", "< 1000"),
        row(f"Scoring a step, {length:,} steps in", None, late, "µs", "< 1000"),
        row("Replay", None, steps / seconds, "steps/s", ">= 5000"),
        row(f"Replay's memory, {few:,} steps", None, replay(FILES[1:])[2], "MB", "flat"),
        row(f"Replay's memory, {steps:,} steps", None, megabytes, "MB", "flat"),
    ]


if __name__ == "__main__":
    for each in measure():
        print("{name:<72} {baseline!s:>8} {stackd:>8} {unit:<8} {target}".format(**each))
