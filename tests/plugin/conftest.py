import json
import os
import subprocess

import pytest

from stackd.host.sandbox import make_project
from tests.support.host import REPO, binary_folder

SOURCES = REPO / "plugin" / "src"
PRELUDE = f"""
import {{ execSync }} from "node:child_process"
import * as fs from "node:fs"
import {{ Fingerprint }} from "{SOURCES}/files/fingerprint.ts"
import {{ isReadOnly }} from "{SOURCES}/files/readonly.ts"
import {{ carryOut }} from "{SOURCES}/orders.ts"
import {{ notify, run }} from "{SOURCES}/shell.ts"
import {{ Steps }} from "{SOURCES}/steps.ts"
import {{ applyView, fit }} from "{SOURCES}/view.ts"
const root = process.cwd()
const files = new Fingerprint(root)
const never = new AbortController().signal
const sh = (command) => execSync(command).toString()
const main = async () => {{
"""


class Script:
    """Runs the body of an async function against the plugin's modules, in OpenCode's runtime."""

    def __init__(self, folder, git=True):
        self.project, self.file = folder / "project", folder / "script.ts"
        who = {
            f"GIT_{role}_{field}": "t"
            for role in ("AUTHOR", "COMMITTER")
            for field in ("NAME", "EMAIL")
        }
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "BUN_BE_BUN": "1", **who}
        self.project.mkdir()
        files = {"a.txt": "one\n", "src/ü b.txt": "two\n", ".gitignore": "ignored*\n"}
        make_project(self.project, files, self.env)
        if not git:
            (self.project / ".git").rename(folder / "set-aside")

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


@pytest.fixture(params=["git", "plain"])
def any_ts(tmp_path, request):
    return Script(tmp_path, git=request.param == "git")
