"""Building the frame context in a project of 6,300 frames, against one of 63.

The figure is the processor time of a whole `stack_context_preview` call, with tokens counted by
tiktoken. The tree grows in two ways: by more branches four deep, and by more siblings.

Run from the repository's root: python -m benchmarks.context
"""

import json
import os
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from stackd.config import vocabulary
from stackd.context.tokens import estimate
from tests.support.core import Agent
from tests.support.vocabulary import build

SMALL, LARGE = 63, 6300
ROUNDS = 300
RESULTS = "The module reads each record, checks its fields and reports bad ones by line. " * 3


def branches(frames: int) -> tuple[int, ...]:
    """The children of a frame at each depth. One branch holds 1 + 2 + 6 + 12 frames."""
    return (frames // 21, 2, 3, 2)


def siblings(frames: int) -> tuple[int, ...]:
    return (frames,)


def work(agent: Agent, widths: tuple[int, ...], name: str = "Module ", last: bool = True) -> None:
    """Work through a tree, and stay in its last leaf."""
    width, *below = widths
    for place in range(width):
        stay = last and place == width - 1
        agent.push(f"{name}{place}")
        agent.edit(path=f"src/{name}{place}.py")
        if below:
            work(agent, tuple(below), f"{name}{place}.", stay)
        if not stay:
            agent.pop(results=RESULTS)


def milliseconds(shape, count) -> list[float]:
    """The median for each size. They take turns, so that both meet the same machine."""
    agents = []
    for frames in (SMALL, LARGE):
        agent = Agent(level="manual").user()
        work(agent, shape(frames))
        assert len(agent.project.tree) == frames + 1
        agent.rules.count = count
        agents.append(agent)
    times = [[], []]
    for _ in range(ROUNDS):
        for agent, taken in zip(agents, times, strict=True):
            start = time.thread_time()
            text = agent.tool("context_preview")
            taken.append(1000 * (time.thread_time() - start))
            assert "<sibling " in text
    return [median(taken) for taken in times]


def row(name, baseline, value, unit, target=""):
    return {
        "name": name,
        "baseline": baseline,
        "stackd": round(value, 2),
        "unit": unit,
        "target": target,
    }


def measure() -> list[dict]:
    rows = []
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, TIKTOKEN_CACHE_DIR=folder):
        build(Path(folder))
        count = vocabulary.counter()
        assert count(RESULTS) < estimate(RESULTS), "The vocabulary was not loaded"
        for label, shape in (("four deep", branches), ("all siblings", siblings)):
            small, large = milliseconds(shape, count)
            name = f"Building the context, {label}"
            rows += [
                row(f"{name}: 63 frames", 2, small, "ms"),
                row(f"{name}: 6,300 frames", 140, large, "ms"),
                row(f"{name}: 6,300 frames against 63", 70, large / small, "times", "<= 2"),
            ]
    return rows


if __name__ == "__main__":
    for found in measure():
        print(json.dumps(found))
