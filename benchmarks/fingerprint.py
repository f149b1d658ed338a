"""Fingerprinting a 50,000-file repository after one edit, beside `git status` in the same run."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from stackd.host.sandbox import make_project

REPO = Path(__file__).parents[1]
FILES = 50_000
SCRIPT = """
import { execFile } from "node:child_process"
import { writeFileSync } from "node:fs"
import { promisify } from "node:util"
import { Fingerprint } from "SOURCES/files/fingerprint.ts"

const files = new Fingerprint(process.cwd())
const ways = {
  git: () => promisify(execFile)("git", ["status"]),
  scan: () => files.scan(),
  edited: () => files.edited(["0/0.txt"]),
  first: () => new Fingerprint(process.cwd()).scan(),
}
await files.scan()
const times = { git: [], scan: [], edited: [], first: [] }
const values = new Set()
for (let round = 0; round < 15; round++) {
  for (const [name, way] of Object.entries(ways)) {
    writeFileSync("0/0.txt", `${name} ${round}`)
    const start = performance.now()
    const value = await way()
    times[name].push(performance.now() - start)
    if (name === "git") continue
    if (!value || values.has(value)) throw new Error(`${name} missed the edit`)
    values.add(value)
  }
}
const median = (list) => list.sort((a, b) => a - b)[list.length >> 1]
console.log(JSON.stringify(Object.values(times).map(median)))
"""


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        project, script = Path(folder, "project"), Path(folder, "measure.ts")
        env = {"PATH": os.environ["PATH"], "HOME": folder, "BUN_BE_BUN": "1"}
        Path(folder, ".gitconfig").write_text("[gc]\nauto = 0\n[maintenance]\nauto = false\n")
        # Neither side reads a clean file, and empty ones are quick to make and to delete.
        make_project(project, {f"{n % 500}/{n}.txt": "" for n in range(FILES)}, env)
        # Git re-reads the files that are as new as its index, until the index is written again.
        time.sleep(1.1)
        subprocess.run(["git", "status"], cwd=project, env=env, check=True, capture_output=True)
        script.write_text(SCRIPT.replace("SOURCES", str(REPO / "plugin" / "src")))
        runtime = REPO / "tests/hosts/v1/node_modules/.bin/opencode"
        output = subprocess.check_output([runtime, script], cwd=project, env=env)
    git, scan, edited, first = json.loads(output)
    rows = [
        ("after one edit by a shell command", scan, "1.5x"),
        ("after one edit by an edit tool", edited, "1.5x"),
        ("the first time in a host process", first, ""),
    ]
    return [
        {
            "name": f"Fingerprint of {FILES:,} files {when}, against git status",
            "baseline": round(git, 2),
            "stackd": round(took, 2),
            "unit": "ms",
            "target": target,
        }
        for when, took, target in rows
    ]


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
