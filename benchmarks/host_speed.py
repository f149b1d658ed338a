"""What stackd adds to a step of the real OpenCode 1, with a scripted model that answers at once.

A step is the time from one request to the model until the next. Steps read, run a command and
write in turn, with work open and the level `auto`. The figure is the mean of the three kinds'
medians. The bare host and the one with stackd take turns, so that both meet the same machine.

Run from the repository's root: python -m benchmarks.host_speed
"""

import json
from collections import defaultdict
from itertools import pairwise
from statistics import mean, median

from stackd.host.scripted import bash, call, say
from tests.support.host import Host, wait_for
from tests.support.work import EARLY_STOP, todos, write

ROUNDS = 3
CYCLES = 10
STOPS = 5
KINDS = ("read", "command", "write")


def labelled_steps(name: str, supervised: bool) -> list[tuple[str, object]]:
    steps = [("start", todos("pending")), ("start", write(f"{name}-0")), ("start", bash("true"))]
    for number in range(CYCLES):
        steps += [
            ("read", call("read", filePath=f"{name}-{number}")),
            ("command", bash(f"echo {number}")),
            ("write", write(f"{name}-{number + 1}", f"{number}\n")),
        ]
        if supervised and number % (CYCLES // STOPS) == 0:
            steps.append(("stop", say(EARLY_STOP)))
    return [*steps, ("end", todos("completed")), ("end", say("It is finished."))]


def time_steps(mode: str) -> list[dict[str, list[float]]]:
    """Milliseconds by kind of step: for the bare host, and with stackd."""
    times = [defaultdict(list), defaultdict(list)]
    with Host(install=False) as bare, Host() as supervised:
        supervised.stackd("start")
        servers = [host.serve() for host in (bare, supervised)] if mode == "serve" else []
        for round_ in range(ROUNDS):
            for side in (0, 1) if round_ % 2 else (1, 0):
                host = (bare, supervised)[side]
                labels, steps = zip(*labelled_steps(f"file{round_}", bool(side)), strict=True)
                script = host.model.script(steps)
                if servers:
                    run_on(servers[side].session(), script)
                else:
                    host.run("Make the files")
                for label, (one, after) in zip(labels[:-1], pairwise(script.requests), strict=True):
                    times[side][label].append((after.at - one.at) * 1000)
    return times


def run_on(session, script) -> None:
    session.send("Make the files")
    wait_for(lambda: len(script.requests) == len(script.steps) and not session.busy())


def measure() -> list[dict]:
    steps, stops = [], []
    for mode, target in (("serve", 1.03), ("run", 1.10)):
        bare, supervised = time_steps(mode)
        baseline, step = (mean(median(side[k]) for k in KINDS) for side in (bare, supervised))
        common = {"baseline": round(baseline, 1), "unit": "ms"}
        name = f"A step under `opencode {mode}`"
        steps.append({"name": name, **common, "stackd": round(step, 1), "target": target})
        name = f"From a stop to the continued request under `opencode {mode}`, against a bare step"
        stop = round(median(supervised["stop"]), 1)
        stops.append({"name": name, **common, "stackd": stop, "target": 1.5})
    return steps + stops


if __name__ == "__main__":
    for row in measure():
        print(json.dumps(row))
