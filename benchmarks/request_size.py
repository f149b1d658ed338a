"""What stackd adds to the requests that the real OpenCode sends, and what folding takes away.

A token is four bytes of a request. The part that a request shares with the one before counts as
cached, at a tenth of the price.

Run from the repository's root: python -m benchmarks.request_size
"""

import json
from itertools import pairwise

from stackd.host.scripted import bash
from stackd.tools.catalog import TOOLS
from tests.support.frames import activate, noise, pop, push, thirty_steps
from tests.support.host import Host
from tests.support.wire import cache_breaks, shared_bytes
from tests.support.work import plan, write

BYTES_PER_TOKEN = 4
CACHED_PRICE = 0.1
WIRES = ("openai", "anthropic")
# The children of a frame at each depth: 3 + 6 + 18 + 36 frames.
WIDTHS = (3, 2, 3, 2)


def row(name, baseline, value, unit, target=""):
    return {"name": name, "baseline": baseline, "stackd": value, "unit": unit, "target": target}


def requests_of(steps, **options):
    """What plain `opencode run` sends for a script, which it must play to the end."""
    with Host(**options) as host:
        script = host.model.script(steps)
        run = host.run("Build the converter", timeout=1800)
    played = len(script.requests)
    assert played == len(steps), f"{played} requests for {len(steps)} replies: {run.stderr[-1000:]}"
    assert not any(request.last.startswith("Refused") for request in script.requests)
    return script.requests


def added(version: int) -> list[dict]:
    """On the OpenAI wire, which spends more on a tool than Anthropic's."""

    def size(**options):
        return requests_of(["Hello."], version=version, **options)[0].size

    bare = size(install=False)
    full = (size() - bare) // BYTES_PER_TOKEN
    core = (size(policy='[tools]\nprofile = "core"\n') - bare) // BYTES_PER_TOKEN
    name = f"Added to each request on OpenCode {version}"
    return [
        row(f"{name}: all {len(TOOLS)} tools and the system text", 5091, full, "tokens", "<= 2500"),
        row(f"{name}: the core profile", 5091, core, "tokens", "<= 1100"),
    ]


def broken_prefixes() -> dict:
    worst = max(len(cache_breaks(requests_of(thirty_steps(), wire=wire))) for wire in WIRES)
    return row("Requests that break the cached prefix, in 30 steps with no pop", 4, worst, "", "0")


def after_a_pop() -> dict:
    # In five parts, because the host cuts one command's output at 50 KB.
    output = [noise(f"part {number}", 40) for number in range(5)]
    *_, before, after = requests_of([push("Read the logs"), *output, pop(), "They are read."])
    assert sum(map(len, before.results)) >= 200_000
    name = "The request after a frame with 200 KB of tool output is popped, of the one before"
    return row(name, 100, round(100 * after.size / before.size, 1), "%", "< 30")


def frames(widths, name="Module "):
    """Each leaf reads 4 KB, writes 1 KB and runs tests that print 2 KB."""
    if not widths:
        return [
            noise(f"source of {name}", 4),
            write(f"{name}txt", f"A line of {name}".ljust(49) * 20),
            noise(f"tests of {name}", 2),
        ]
    titles = [f"{name}{place}." for place in range(1, widths[0] + 1)]
    steps = [plan(*titles)]
    for title in titles:
        results = f"{title} reads each record, checks its fields and reports bad ones by line."
        steps += [activate(title), *frames(widths[1:], title), pop(results)]
    return steps


def bill(requests) -> tuple[int, int, int]:
    """All input tokens, their cost in uncached tokens, and the largest request."""
    total = sum(request.size for request in requests)
    cached = sum(shared_bytes(before, after) for before, after in pairwise(requests))
    largest = max(request.size for request in requests)
    cost = total - cached * (1 - CACHED_PRICE)
    return tuple(round(size / BYTES_PER_TOKEN) for size in (total, cost, largest))


def long_run() -> list[dict]:
    steps, rows = [*frames(WIDTHS), bash("ls"), "Every module is written."], []
    for label, folding in (("without folding", "false"), ("with folding", "true")):
        # The scripted model reports nothing as cached, so the default limit would end the run.
        policy = f"[context]\nfolding = {folding}\n[limits]\ntokens = 100_000_000\n"
        total, cost, largest = bill(requests_of(steps, policy=policy))
        name = f"63 frames four deep in {len(steps)} requests, {label}"
        rows += [
            row(f"{name}: input", None, total, "tokens"),
            row(f"{name}: cost, with cached tokens at a tenth", None, cost, "uncached tokens"),
            row(f"{name}: the largest request", None, largest, "tokens"),
        ]
    return rows


def measure() -> list[dict]:
    return [*added(1), *added(2), broken_prefixes(), after_a_pop(), *long_run()]


if __name__ == "__main__":
    for found in measure():
        print(json.dumps(found))
