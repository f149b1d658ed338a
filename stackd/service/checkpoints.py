"""Deleting checkpoints' records. The workspace later runs git to free their contents."""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stackd import paths
from stackd.client import locks
from stackd.service.supervisor import StoreError

log = logging.getLogger(__name__)


def forget(project: str, sessions: set[str] | None) -> None:
    """Delete the checkpoints of these sessions or, with None, all of the project's."""
    store = paths.checkpoints_dir(Path(project))
    if not store.exists():
        return
    try:
        with _locked(store, seconds=1):
            tasks = store.glob("tasks/*")
            _delete(store, [t for t in tasks if sessions is None or sessions & _sessions(t)])
    except OSError as error:
        raise StoreError(f"stackd cannot delete the project's checkpoints: {error}") from error


def prune(horizon: float) -> None:
    """Delete the tasks that were last saved or restored before this time."""
    for store in paths.checkpoints_home().glob("*/"):
        try:
            tasks = list(store.glob("tasks/*"))
            old = [task for task in tasks if task.stat().st_mtime < horizon]
            if old or (not tasks and store.stat().st_mtime < horizon):
                with _locked(store, seconds=0):
                    _delete(store, old)
        except OSError as error:
            log.warning("Cannot prune %s now: %s", store, error)


def _delete(store: Path, tasks: list[Path]) -> None:
    for task in tasks:
        shutil.rmtree(task)
    if not any(store.glob("tasks/*")):
        # In one step, so that no half of a repository is left to be used.
        trash = store.with_suffix(".deleted")
        shutil.rmtree(trash, ignore_errors=True)
        shutil.rmtree(store.rename(trash))
    elif tasks and not (store / "untidy").exists():
        (store / "untidy").touch(0o600)


def _sessions(task: Path) -> set[str]:
    """A damaged record names none. Its task goes with its other records' sessions, or with age."""
    found = set()
    for file in task.glob("*.checkpoint"):
        with suppress(ValueError, TypeError, KeyError):
            found.add(json.loads(file.read_bytes())["session"])
    return found


@contextmanager
def _locked(store: Path, seconds: float) -> Iterator[None]:
    lock = locks.acquire(store.with_suffix(".lock"), seconds)
    if lock is None:
        raise BlockingIOError("they are in use. Try again in a moment.")
    try:
        yield
    finally:
        os.close(lock)
