"""A plan's folder in stackd's state: one file for the plan, and a folder for each started task."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from stackd import paths
from stackd.client import locks
from stackd.config import disk
from stackd.errors import UserError
from stackd.plans import saved
from stackd.plans.plan import digest
from stackd.plans.state import Header, Record

Stored = TypeVar("Stored", bound=BaseModel)
LOG = "log.txt"
_HEADER, _RECORD, _ANSWER = "plan.json", "record.json", "answer.txt"


def home_of(file: Path) -> Path:
    """Holds a folder for each branch that this file was run onto."""
    return paths.plans_home().resolve() / digest(str(file))


def claim(file: Path) -> int:
    """A descriptor that marks the plan as running until it is closed, however that happens."""
    paths.private_dir(paths.state_dir())
    # A reader holds the lock for an instant, to see whether anyone else does.
    descriptor = locks.acquire(home_of(file) / saved.LOCK, 0.5)
    if descriptor is None:
        raise UserError(f"{file} is being run already. `stackd watch` shows how it is going.")
    return descriptor


def prune_logs(horizon: float) -> None:
    """Delete the logs that were last written before this time."""
    for log in paths.plans_home().glob(f"*/*/tasks/*/{LOG}"):
        with suppress(FileNotFoundError):
            if log.stat().st_mtime < horizon:
                log.unlink()


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: list[Path] = []
        """The files that no longer parse."""

    @classmethod
    def of(cls, file: Path, project: Path, branch: str) -> "Store":
        return cls(home_of(file) / digest(f"{project}\0{branch}"))

    @classmethod
    def latest(cls, file: Path, project: Path | None = None) -> "Store | None":
        """Of the plan's last run, in that project if one is named."""
        headers = sorted(home_of(file).glob(f"*/{_HEADER}"), key=lambda f: -f.stat().st_mtime_ns)
        for store in (cls(header.parent) for header in headers):
            if (header := store.header()) and project in (None, Path(header.project)):
                return store
        return None

    @classmethod
    def all_in(cls, project: Path) -> list["Store"]:
        stores = (cls(f.parent) for f in paths.plans_home().resolve().glob(f"*/*/{_HEADER}"))
        return [s for s in stores if (header := s.header()) and header.project == str(project)]

    @property
    def running(self) -> bool:
        return bool(locks.is_held(self.folder.parent / saved.LOCK))

    def task_folder(self, key: str) -> Path:
        return self.folder / "tasks" / key

    def header(self) -> Header | None:
        return self._load(self.folder / _HEADER, Header)

    def records(self) -> dict[str, Record]:
        files = self.folder.glob(f"tasks/*/{_RECORD}")
        return {f.parent.name: record for f in files if (record := self._load(f, Record))}

    def save_header(self, header: Header) -> None:
        write(self.folder / _HEADER, header.model_dump_json())

    def save(self, key: str, record: Record) -> None:
        write(self.task_folder(key) / _RECORD, record.model_dump_json())

    def forget(self, key: str) -> None:
        (self.task_folder(key) / _RECORD).unlink(missing_ok=True)

    def forget_all(self) -> None:
        """All but the worktrees, which hold work that has not landed."""
        shutil.rmtree(self.folder / "tasks", ignore_errors=True)
        for name in (saved.FILE, _HEADER):
            (self.folder / name).unlink(missing_ok=True)

    def answer(self, key: str) -> str | None:
        """The user's answer that no run has taken yet."""
        data = disk.read(self.task_folder(key) / _ANSWER, 2**24)
        return None if data is None else data.decode(errors="replace")

    def save_answer(self, key: str, text: str) -> None:
        write(self.task_folder(key) / _ANSWER, text)

    def drop_answer(self, key: str) -> None:
        (self.task_folder(key) / _ANSWER).unlink(missing_ok=True)

    def set_damaged_aside(self) -> list[Path]:
        kept = [file.replace(file.with_suffix(".damaged")) for file in set(self.damaged)]
        self.damaged.clear()
        return kept

    def _load(self, file: Path, model: type[Stored]) -> Stored | None:
        try:
            return model.model_validate_json(file.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            self.damaged.append(file)
            return None


def write(file: Path, text: str) -> None:
    """Replace the file in one step that outlasts a power cut."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.draft")
    with draft.open("w", encoding="utf-8", errors="replace") as opened:
        opened.write(text)
        opened.flush()
        os.fsync(opened.fileno())
    draft.replace(file)
