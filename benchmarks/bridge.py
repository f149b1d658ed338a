"""What stackd adds to a step and to a request of the real Claude Code and Codex.

Steps are timed as in `host_speed`: the bare host and the one with stackd take turns. A token is
four bytes of a request, as in `request_size`.

Run from the repository's root: python -m benchmarks.bridge
"""

import json
from statistics import mean

from benchmarks.host_speed import BLOCKS, KINDS, Side
from benchmarks.request_size import BYTES_PER_TOKEN, requests_of, row
from tests.support.host import Host

HOSTS = {"claude": "Claude Code", "codex": "Codex", "codex-code": "Codex in code mode"}
# The scripted model reports nothing as cached, so the default limit would end the run.
POLICY = "[limits]\ntokens = 100_000_000\n"


def step(version: str) -> dict:
    with Host(version, install=False) as bare, Host(version, policy=POLICY) as supervised:
        sides = [Side(host, "run", stops=False) for host in (bare, supervised)]
        for block in range(BLOCKS):
            for side in sides:
                side.play(block)
        before, after = (round(mean(side.medians()[kind] for kind in KINDS), 1) for side in sides)
    return row(f"A step on {HOSTS[version]}", before, after, "ms", "15 ms more at most")


def tokens(version: str) -> list[dict]:
    def size(**options):
        return requests_of(["Hello."], version=version, **options)[0].size

    bare = size(install=False)
    full = (size() - bare) // BYTES_PER_TOKEN
    core = (size(policy='[tools]\nprofile = "core"\n') - bare) // BYTES_PER_TOKEN
    name = f"Added to each request on {HOSTS[version]}"
    return [
        row(f"{name}: all tools and the system text", None, full, "tokens", "<= 2500"),
        row(f"{name}: the core profile", None, core, "tokens", "<= 1100"),
    ]


def measure() -> list[dict]:
    return [*(found for version in HOSTS for found in tokens(version)), *map(step, HOSTS)]


if __name__ == "__main__":
    for found in measure():
        print(json.dumps(found))
