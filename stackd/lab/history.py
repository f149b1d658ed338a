"""The store's own history of a project, as a recording."""

from collections.abc import Iterator
from pathlib import Path

from stackd.errors import UserError
from stackd.lab.recordings import files, log
from stackd.lab.recordings.recording import Recording
from stackd.store.history import History
from stackd.text import one_line


def family(project: Path, session: str) -> set[str]:
    """A session of this project, and its subagents."""
    with History.open() as history:
        if all(row.id != session for row in history.sessions(str(project))):
            raise UserError(
                f"{project} has no session {one_line(session)}. `stackd replay` lists its sessions."
            )
        return set(history.family(str(project), session))


def stored(project: Path, session: str | None = None) -> Iterator[Recording]:
    with History.open() as history:
        if not history.sessions(str(project), limit=1):
            raise UserError(
                f"Nothing is recorded for {project} yet. Run OpenCode there after `stackd install`."
            )
        yield Recording(log.stored(history.events(str(project), session)), single=False)


def recordings(paths: tuple[Path, ...], project: Path) -> Iterator[Recording]:
    return files.read(paths) if paths else stored(project)
