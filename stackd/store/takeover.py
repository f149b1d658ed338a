"""Taking over a folder that the Stack plugin wrote, or a mirror whose database is gone."""

from typing import Any

from stackd.errors import UserError
from stackd.frames.tree import MAX_FRAMES
from stackd.redact import redact
from stackd.session.project import Project
from stackd.store import backups
from stackd.store.mirror_folder import FRAMES, STATE, Folder, opened
from stackd.store.takeover_reading import recover
from stackd.text import one_line, plural

MAX_BYTES = 64 * 1024 * 1024
_MOST_NAMED = 5


def take(project: Project) -> tuple[list[dict[str, Any]], list[str]]:
    """The frames that the project lacks, parents first, and what to tell the user.

    When this returns, the old files are backed up and may be overwritten.
    """
    with opened(project.path) as folder:
        files = _files(folder)
    found = recover(files)
    frames = [frame for frame in found.frames if frame["sessionID"] not in project.tree]
    if len(project.tree) + len(frames) > MAX_FRAMES:
        raise UserError(f"it holds more than {MAX_FRAMES:,} frames")
    damage = [*found.damage]
    if lost := [what for frame_id, what in found.lost.items() if frame_id not in project.tree]:
        damage.append(f"Lost: {_listed(lost)}.")
    if not frames and not damage:
        return [], []
    backup = backups.keep(project.path, files)
    notices = [
        f"stackd took over {plural(len(frames), 'frame')} from .opencode/stack. None is open work "
        f"until it is activated. The old files are kept in {backup}."
    ]
    if damage:
        verdict = "" if lost else " No frame that the other files name is missing."
        notices.append(redact(" ".join(damage[-_MOST_NAMED:]) + verdict))
    return frames, notices


def _listed(items: list[str]) -> str:
    more = f", and {len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else ""
    return ", ".join(one_line(redact(item), 160) for item in items[:_MOST_NAMED]) + more


def _files(folder: Folder) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    room = MAX_BYTES

    def add(source: Folder, name: str, key: str) -> None:
        nonlocal room
        data = files[key] = source.read(name, room + 1)
        room -= len(data or b"")
        if room < 0:
            raise UserError(f"it holds more than {MAX_BYTES // 2**20} MiB")

    if folder.has(STATE):
        add(folder, STATE, STATE)
    if folder.has(FRAMES):
        with folder.enter(FRAMES) as frames:
            names = frames.json_files()
            if len(names) > MAX_FRAMES:
                raise UserError(f"it holds more than {MAX_FRAMES:,} frames")
            for name in names:
                add(frames, name, f"{FRAMES}/{name}")
    return files
