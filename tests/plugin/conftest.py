import json
import os
import subprocess

import pytest

from stackd.host.opencode.install import workspace_command
from stackd.host.sandbox import make_project
from tests.support.host import REPO, binary_folder

SOURCES = REPO / "plugin" / "src"
PRELUDE = f"""
import * as fs from "node:fs"
import {{ Link }} from "{SOURCES}/link.ts"
import {{ carryOut }} from "{SOURCES}/orders.ts"
import {{ Outbox }} from "{SOURCES}/outbox.ts"
import {{ Session }} from "{SOURCES}/session.ts"
import {{ applyView, fit }} from "{SOURCES}/view.ts"
import {{ Workspace }} from "{SOURCES}/workspace.ts"
const root = process.cwd()
const shown = []
const host = {{ name: "test", log() {{}}, show: (notice) => shown.push(notice.text) }}
// Each workspace process leaves its id, and then is the real one.
const REAL = ["sh", "-c", 'echo $$ >> "$HOME/pids"; exec "$@"', "sh"]
REAL.push(...{json.dumps(workspace_command())}, root)
const pids = () => fs.readFileSync("../pids", "utf8").trim().split("\\n").map(Number)
const never = new AbortController().signal
const check = (command) => ({{ do: "check", ref: "r", command, timeout_s: 600 }})
const until = async (condition) => {{
  while (!(await condition())) await Bun.sleep(10)
}}
const main = async () => {{
"""


class Script:
    """Runs the body of an async function against the plugin's modules, in OpenCode's runtime."""

    def __init__(self, folder):
        self.project, self.file = folder / "project", folder / "script.ts"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "BUN_BE_BUN": "1"}
        self.project.mkdir()
        make_project(self.project, {"a.txt": "one\n"}, self.env)

    def start(self, body):
        self.file.write_text(f"{PRELUDE}{body}\n}}\nconsole.log(JSON.stringify(await main()))")
        command = [binary_folder(1) / "opencode", self.file]
        return subprocess.Popen(command, cwd=self.project, env=self.env, stdout=subprocess.PIPE)

    def __call__(self, body):
        process = self.start(body)
        output, _ = process.communicate(timeout=60)
        assert process.returncode == 0
        return json.loads(output)


@pytest.fixture
def ts(tmp_path):
    return Script(tmp_path)
