"""What stackd adds to a step of the real OpenCode 1, with a scripted model that answers at once.

A step is the time from one request to the model until the next. Steps read, run a command and
write in turn, with work open and the level `auto`. The figure is the mean of the three kinds'
medians. The bare host and the one with stackd take turns, a few steps each, while the model holds
the other's answer back. So both meet the same machine, at the same length of history.

Run from the repository's root: python -m benchmarks.host_speed
"""

import json
from collections import defaultdict
from itertools import pairwise
from statistics import mean, median
from threading import Event

from stackd.host.scripted import bash, call, say
from tests.support.host import Host, wait_for
from tests.support.work import EARLY_STOP, todos, write

BLOCKS = 20
KINDS = ("read", "command", "write")


class Side:
    """One host, whose session waits at a gate before each block of steps."""

    def __init__(self, host: Host, mode: str, stops: bool) -> None:
        self.gates: list[tuple[Event, int]] = []
        steps = [("start", todos("pending")), ("start", write("0")), ("start", bash("true"))]
        for block in range(BLOCKS + 1):
            gate = Event()
            self.gates.append((gate, len(steps) + 1))
            steps.append(("gate", bash(f"echo gate {block}").but(until=gate)))
            for number in (2 * block, 2 * block + 1):
                steps += [
                    ("read", call("read", filePath=str(number))),
                    ("command", bash(f"echo {number}")),
                    ("write", write(str(number + 1), f"{number}\n")),
                ]
            # A call in the stop's place keeps the bare host's history as long as the other's.
            steps.append(("stop", say(EARLY_STOP) if stops else bash(f"echo stop {block}")))
        self.labels, replies = zip(*steps, strict=True)
        self.script = host.model.script(replies)
        if mode == "serve":
            host.serve().session().send("Make the files")
        else:
            host.spawn(*host.run_command("Make the files"))
        self.reach(0)

    def reach(self, block: int) -> None:
        wait_for(lambda: len(self.script.requests) == self.gates[block][1], f"gate {block}")

    def play(self, block: int) -> None:
        self.gates[block][0].set()
        self.reach(block + 1)

    def medians(self) -> dict[str, float]:
        times = defaultdict(list)
        for label, (one, after) in zip(self.labels, pairwise(self.script.requests), strict=False):
            times[label].append((after.at - one.at) * 1000)
        return {label: median(values) for label, values in times.items()}


def compare(mode: str) -> list[dict[str, float]]:
    """Milliseconds by kind of step: for the bare host, and with stackd."""
    with Host(install=False) as bare, Host() as supervised:
        sides = [Side(bare, mode, stops=False), Side(supervised, mode, stops=True)]
        for block in range(BLOCKS):
            for side in sides:
                side.play(block)
        return [side.medians() for side in sides]


def measure() -> list[dict]:
    steps, stops = [], []
    for mode, target in (("serve", "1.03 times"), ("run", "1.10 times")):
        bare, supervised = compare(mode)
        baseline, step = (mean(side[kind] for kind in KINDS) for side in (bare, supervised))
        common = {"baseline": round(baseline, 1), "unit": "ms"}
        name = f"A step under `opencode {mode}`"
        steps.append({"name": name, **common, "stackd": round(step, 1), "target": target})
        name = f"From a stop to the continued request under `opencode {mode}`, against a bare step"
        stop = round(supervised["stop"], 1)
        stops.append({"name": name, **common, "stackd": stop, "target": "1.5 times"})
    return steps + stops


if __name__ == "__main__":
    for row in measure():
        print(json.dumps(row))
