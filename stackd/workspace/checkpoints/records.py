"""What is known of each checkpoint: one JSON file in its task's folder."""

import json
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stackd.workspace.checkpoints.repository import CheckpointError, write
from stackd.workspace.checkpoints.snapshot import Snapshot

SUFFIX = ".checkpoint"


@dataclass
class Record:
    task: str
    number: int
    files: Snapshot
    session: str = ""
    at: float = field(default_factory=time.time)
    summary: str = ""
    note: str = ""
    passing: int | None = None
    failing: int | None = None
    protect: list[str] = field(default_factory=list)
    unsaved: dict[str, str] = field(default_factory=dict)
    """A digest of each ignored file that `protect` matched at the start."""

    def keep(self, folder: Path) -> None:
        fields = vars(self) | {"files": vars(self.files)}
        write(folder / f"{self.number}{SUFFIX}", json.dumps(fields).encode())

    def drop(self, folder: Path) -> None:
        (folder / f"{self.number}{SUFFIX}").unlink()


def read(folder: Path, number: int) -> Record | None:
    """A damaged round is moved aside. Without the start nothing can be compared, so that fails."""
    file = folder / f"{number}{SUFFIX}"
    try:
        fields = json.loads(file.read_bytes())
        record = Record(**fields | {"files": Snapshot(**fields["files"])})
        if record.number == number and "tree" in fields["files"] and _has_its_types(record):
            return record
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError):
        pass
    if not number:
        raise CheckpointError(f"{file} is damaged. Delete it to go on without it.")
    with suppress(OSError):
        kept = file.rename(file.with_suffix(".damaged"))
        print(f"The record of a checkpoint was damaged, and is kept as {kept}.", file=sys.stderr)
    return None


def _has_its_types(record: Record) -> bool:
    for part, model in ((record, Record("", 0, Snapshot())), (record.files, Snapshot())):
        for name, default in vars(model).items():
            kinds = (int, type(None)) if default is None else (type(default),)
            if type(getattr(part, name)) not in ((int, float) if name == "at" else kinds):
                return False
    return True


def read_all(folder: Path) -> list[Record]:
    numbers = sorted(int(file.stem) for file in folder.glob(f"*{SUFFIX}") if file.stem.isdecimal())
    return [record for number in numbers if (record := read(folder, number))]


def best(rounds: list[Record]) -> Record | None:
    """The latest of the rounds with the most checks passing, then the fewest tests failing."""
    known = (each for each in reversed(rounds) if each.failing is not None)
    return min(known, key=lambda each: (-(each.passing or 0), each.failing), default=None)
