"""Keeps all projects' checkpoints under one cap, and frees what no checkpoint needs."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from stackd import paths
from stackd.workspace.checkpoints import records, snapshot
from stackd.workspace.checkpoints.repository import EMPTY, CheckpointError, Repository, write

CAP = 2 * 2**30
_DAY = 86_400


def make_room(repository: Repository) -> bool:
    """Drop the oldest tasks until all fit, and say whether they do. Needs the repository's lock.

    A task that was saved within a day may still be running, and stays.
    """
    # The daemon leaves this mark when it deletes a task, as it cannot run git.
    with suppress(OSError, CheckpointError):
        if _age(repository.folder / "untidy") > _DAY:
            collect(repository)
    if _fits():
        return True
    idle = [task for task in paths.checkpoints_home().glob("*/tasks/*") if _age(task) > _DAY]
    idle.sort(key=_age, reverse=True)
    while idle:
        # Tasks share most of their bytes, so several go at a time.
        store = idle[0].parent.parent
        tasks = [task for task in idle[: len(idle) // 4 + 1] if task.is_relative_to(store)]
        idle = [task for task in idle if task not in tasks]
        if store == repository.folder:
            _drop(repository, tasks)
        else:
            other = Repository(store, store)
            with suppress(CheckpointError), other.locked(seconds=0):
                _drop(other, tasks)
        if _fits():
            return True
    collect(repository)
    return _fits()


def collect(repository: Repository) -> None:
    """Delete the contents that no checkpoint holds. Needs the repository's lock."""
    folders = {file.parent for file in repository.folder.glob(f"tasks/**/*{records.SUFFIX}")}
    trees = {record.files.tree for folder in folders for record in records.read_all(folder)}
    if snapshot.last_tree(repository) not in trees:
        repository.notes.unlink(missing_ok=True)
        (repository.git_dir / "index").unlink(missing_ok=True)
    refs = "".join(f"{tree} refs/kept/{tree}\n" for tree in sorted(trees - {EMPTY}))
    write(repository.git_dir / "packed-refs", refs.encode())
    if refs:
        # The index may name contents that were never stored.
        repository.run("repack", "-a", "-d", "-q", "-n", "--window=0", index="no-index")
        repository.run("prune", index="no-index")
    else:
        repository.empty()
    (repository.folder / "untidy").unlink(missing_ok=True)


def _drop(repository: Repository, tasks: list[Path]) -> None:
    for task in tasks:
        shutil.rmtree(task, ignore_errors=True)
    collect(repository)


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _fits() -> bool:
    size = 0
    for folder, _, names in os.walk(paths.checkpoints_home()):
        for name in names:
            with suppress(FileNotFoundError):
                size += os.lstat(f"{folder}/{name}").st_size
    return size <= CAP
