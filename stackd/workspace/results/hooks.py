"""Sets the variables through which pytest, Node and Go give a result for each test."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from stackd.workspace.results import recipes

# `-p NAME` stops pytest if NAME cannot be imported, and any script may replace PYTHONPATH. So the
# plugin stands in for an empty package of the standard library, which pytest loads in its absence.
_PLUGIN = "pydoc_data"
_NODE_HOOK = "hook.cjs"
# Python then does not see the PYTHONPATH that we set.
_OWN_PATH = re.compile(r"PYTHONPATH|python[\d.]*['\"]? (?:-\w+ )*-[A-Za-z]*[IE]\b")
# A Makefile may hand GOFLAGS to `go build`, and a container does not get it.
_OWN_GOFLAGS = re.compile(r"GOFLAGS|\b(?:docker|podman)\b.*\bgo test\b")
_GO_TEST = re.compile(r"(?:\$\(|`)?\b(?:go|GO\W?) test\b.*")
_CAPTURED = re.compile(r"(?<!\|)\|(?!\|)|(?:\$\(|`)go test|(?<!2)>(?!&)")


def install(folder: Path, project: recipes.Recipes, env: Mapping[str, str]) -> dict[str, str]:
    """Put the hooks into `folder`, and return the variables to set on top of `env`."""
    here = Path(__file__).parent
    (folder / "runs").mkdir()
    (folder / _PLUGIN).mkdir()
    shutil.copyfile(here / "pytest_hook.py", folder / _PLUGIN / "__init__.py")
    shutil.copyfile(here / "node_hook.cjs", folder / _NODE_HOOK)

    def free(name: str) -> bool:
        """False if the project has a default for the variable, which ours would displace."""
        default = rf"\b{name}\s*\?=|\$\{{{name}:?[-=+]|(?:ifn?def |-[zn] \W*){name}\b"
        return bool(env.get(name)) or not re.search(default, project.scripts)

    ours = {}
    if free("PYTEST_ADDOPTS"):
        ours["PYTEST_ADDOPTS"] = f"-p {_PLUGIN}"
        taken = project.sets_pythonpath or "pythonpath" in env.get("PYTEST_ADDOPTS", "")
        if _OWN_PATH.search(project.scripts) and not taken:
            option = f"pythonpath={shlex.quote(str(folder))}"
            ours["PYTEST_ADDOPTS"] += f" -o {shlex.quote(option)}"
        # Where it is unset, `$PYTHONPATH:src` also names the current folder.
        extended = re.search(r"\$[{(]?PYTHONPATH", project.scripts) and not env.get("PYTHONPATH")
        if free("PYTHONPATH") and not extended:
            ours["PYTHONPATH"] = str(folder)
    if free("NODE_OPTIONS"):
        hook = json.dumps(str(folder / _NODE_HOOK), ensure_ascii=False)
        ours["NODE_OPTIONS"] = f"--require {hook}"
    # Whatever reads Go's output would not expect the longer form.
    lines = [project.command, *_GO_TEST.findall(project.scripts)]
    if not _OWN_GOFLAGS.search(project.scripts) and not any(map(_CAPTURED.search, lines)):
        env = {**env, "GOFLAGS": env.get("GOFLAGS") or _saved_goflags(env)}
        ours["GOFLAGS"] = "-test.v"

    values, added = {}, {}
    for name, text in ours.items():
        gap = os.pathsep if name == "PYTHONPATH" else " "
        values[name] = f"{env[name]}{gap}{text}" if env.get(name) else text
        added[name] = [gap + text, text + gap, text]
    (folder / "added.json").write_text(json.dumps(added))
    return values


def refused(output: str, folder: Path) -> bool:
    """Whether a Node could not load the hook: it is very old, confined, or in a container."""
    refusal = rf"(?:Cannot find module|resource:) .*{re.escape(folder.name)}"
    return "--require is not allowed" in output or re.search(refusal, output) is not None


def _saved_goflags(env: Mapping[str, str]) -> str:
    """What `go env -w` has saved, which the variable would hide."""
    home = env.get("HOME", "")
    folders = [
        env.get("XDG_CONFIG_HOME") or f"{home}/.config",
        f"{home}/Library/Application Support",
    ]
    files = [env["GOENV"]] if env.get("GOENV") else [f"{folder}/go/env" for folder in folders]
    saved = re.search(r"^GOFLAGS=(.*)", "\n".join(recipes.text(Path(f)) for f in files), re.M)
    return saved[1] if saved else ""
