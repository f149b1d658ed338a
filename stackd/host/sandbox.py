"""A throw-away home and git project."""

import os
import subprocess
from pathlib import Path


def environment(root: Path, path: str) -> dict[str, str]:
    """Make the folders under `root`, and an environment that leads nowhere else."""
    for name in ("home", "run", "tmp", "project"):
        (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return {
        "PATH": path,
        "HOME": str(root / "home"),
        "XDG_RUNTIME_DIR": str(root / "run"),
        "TMPDIR": str(root / "tmp"),
        "PWD": str(root / "project"),
        "LANG": os.environ.get("LANG", "C.UTF-8"),
    }


def make_project(folder: Path, files: dict[str, str], env: dict[str, str]) -> None:
    """A git repository with one commit, which holds `files`."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    author = ("-c", "user.name=stackd", "-c", "user.email=stackd@localhost")
    for args in (("init",), ("add", "."), (*author, "commit", "--allow-empty", "-m", "Start")):
        subprocess.run(["git", *args], cwd=folder, env=env, check=True, capture_output=True)
