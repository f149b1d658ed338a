"""The mirror: a project's frames in `.opencode/stack/`, in the Stack plugin's format."""

import os
import sys
import uuid
from collections.abc import Container, Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pydantic_core import from_json, to_json

from stackd import paths
from stackd.errors import UserError
from stackd.events.inbound import WHOLE_PROJECT, Event, FramesArchived, FramesImported
from stackd.frames.frame import Frame
from stackd.frames.legacy import to_legacy
from stackd.frames.tree import Tree
from stackd.session.project import Project
from stackd.store import takeover
from stackd.store.mirror_folder import FRAMES, STATE, Folder, file_name, holds_state, opened
from stackd.text import plural

_STATE_PATH = f"/{paths.mirror_dir(Path())}/{STATE}"
_IGNORE = b"# stackd writes this folder. Delete it to start afresh.\n*\n"
_END_OF_ENTRY, _END_OF_FRAMES = b"\n    }", b"\n  },"
_MOST_PATCHED = 100


@dataclass
class _MirrorState:
    """What is remembered of a mirror for as long as its project is in memory."""

    version: tuple[int, ...] | None = None
    """That of state.json when it last agreed with the frames' files."""
    active: str | None = None
    refused: bool = False
    """The old state could not be taken over, and the user has been told."""


_states: WeakKeyDictionary[Tree, _MirrorState] = WeakKeyDictionary()


def restore(project: Project) -> None:
    """Write the mirror anew if it has gone, as after an agent's `git clean`."""
    if project.meta.mirrored and _is_deleted(project):
        _states.pop(project.tree, None)
        with opened(project.path, create=True) as folder:
            _write(folder, project, set())


def before(project: Project) -> tuple[list[Event], list[str]]:
    """Events that bring the project in line with its folder, and notices for the user."""
    if not project.path.startswith("/"):
        return [], []
    if project.meta.mirrored:
        if not _is_deleted(project):
            return [], []
        project.meta.mirrored = False
        _states.pop(project.tree, None)
        count = plural(len(project.tree), "frame")
        notice = f"The files in .opencode/stack were deleted, so stackd archived {count}."
        return [FramesArchived(**_event_address(project))], [notice] if len(project.tree) else []
    if not holds_state(project.path):
        _states.pop(project.tree, None)
        return [], []
    return _take_over(project)


def flush(project: Project, dirty: set[str]) -> None:
    """Write the frames with these ids, and state.json. After an error, offer the ids again."""
    tree = project.tree
    if not project.path.startswith("/"):
        return
    if not project.meta.mirrored and not any(tree[i].parent for i in dirty if i in tree):
        return
    there = holds_state(project.path)
    if project.meta.mirrored and there is False:
        # It was deleted since `before` looked. Writing it again would undo the fresh start.
        _states.pop(tree, None)
        return
    if there and not project.meta.mirrored:
        raise UserError(".opencode/stack holds state that has not been taken over")
    with opened(project.path, create=True) as folder:
        _write(folder, project, dirty)
    project.meta.mirrored = True


def _is_deleted(project: Project) -> bool:
    there = os.access(project.path + _STATE_PATH, os.F_OK)
    return not there and holds_state(project.path) is False


def _event_address(project: Project) -> dict[str, Any]:
    return {"id": uuid.uuid4().hex, "project": project.path, "session": WHOLE_PROJECT}


def _take_over(project: Project) -> tuple[list[Event], list[str]]:
    known = _states.setdefault(project.tree, _MirrorState())
    if known.refused:
        return [], []
    try:
        frames, notices = takeover.take(project)
    except (OSError, UserError) as error:
        known.refused = True
        return [], [
            f"stackd leaves .opencode/stack alone, because it cannot take it over: {error}. "
            "Move the folder away, or put that right and run stackd stop."
        ]
    project.meta.mirrored = True
    return [FramesImported(**_event_address(project), frames=frames)] if frames else [], notices


def _write(folder: Folder, project: Project, dirty: set[str]) -> None:
    tree, known = project.tree, _states.setdefault(project.tree, _MirrorState())
    if not folder.has(".gitignore"):
        folder.write(".gitignore", [_IGNORE])
    active = project.meta.touched if project.meta.touched in tree else None
    removed = [i for i in dirty if i not in tree]
    version, known.version = known.version, None
    current = version and version == folder.version(STATE) and folder.has(FRAMES)
    with folder.enter(FRAMES, create=True) as files:
        for frame_id in removed:
            files.remove(file_name(frame_id))
        if current and not removed and len(dirty) <= _MOST_PATCHED:
            frames = sorted((tree[i] for i in dirty), key=attrgetter("order"))
            # Most steps change only counters, which the format does not have.
            changed = [
                frame for frame in frames if _write_frame(files, frame.id, _text(tree, frame))
            ]
            if changed or active != known.active:
                old = folder.read(STATE, sys.maxsize) or b""
                folder.write(STATE, _patched_state(old, tree, changed, active))
        else:
            # A removed frame also leaves its parent's list of children.
            folder.write(STATE, _whole_state(files, tree, tree if removed else dirty, active))
    known.version, known.active = folder.version(STATE), active


def _text(tree: Tree, frame: Frame) -> bytes:
    return to_json(to_legacy(tree, frame), indent=2)


def _write_frame(files: Folder, frame_id: str, text: bytes) -> bool:
    """False if the file holds that already."""
    name, content = file_name(frame_id), text + b"\n"
    if files.has(name) and files.read(name, len(content) + 1) == content:
        return False
    files.write(name, [content])
    return True


def _whole_state(
    files: Folder, tree: Tree, suspect: Container[str], active: str | None
) -> Iterator[bytes]:
    """state.json, a frame at a time. On the way, writes the files that are missing or suspect."""
    roots, updated_at, comma = [], 0, b""
    yield b'{\n  "version": 1,\n  "frames": {'
    for frame in tree:
        text = _text(tree, frame)
        if frame.id in suspect or not files.has(file_name(frame.id)):
            _write_frame(files, frame.id, text)
        if frame.parent not in tree:
            roots.append(frame.id)
        yield comma + _entry(frame.id, text)
        updated_at, comma = max(updated_at, frame.updated_at), b","
    yield _end(active, roots, updated_at)


def _patched_state(
    old: bytes, tree: Tree, changed: list[Frame], active: str | None
) -> Iterator[bytes | memoryview]:
    """state.json with these frames replaced or added, so that the others need not be read."""
    end = old.rindex(_END_OF_FRAMES)
    rest = from_json(b"{" + old[end + len(_END_OF_FRAMES) :])
    # No JSON string holds a line break, so indentation shows where an entry starts and ends.
    starts = {frame.id: old.find(_entry(frame.id, b"{")) for frame in changed}
    done = 0
    for frame in sorted((f for f in changed if starts[f.id] >= 0), key=lambda f: starts[f.id]):
        yield memoryview(old)[done : starts[frame.id]]
        yield _entry(frame.id, _text(tree, frame))
        done = old.index(_END_OF_ENTRY, starts[frame.id]) + len(_END_OF_ENTRY)
    yield memoryview(old)[done:end]
    comma = b"" if old.endswith(b"{", 0, end) else b","
    for frame in (f for f in changed if starts[f.id] < 0):
        yield comma + _entry(frame.id, _text(tree, frame))
        comma = b","
        if frame.parent not in tree:
            rest["rootFrameIDs"].append(frame.id)
    updated_at = max([rest["updatedAt"], *(frame.updated_at for frame in changed)])
    yield _end(active, rest["rootFrameIDs"], updated_at)


def _entry(frame_id: str, text: bytes) -> bytes:
    return b"\n    %b: %b" % (to_json(frame_id), text.replace(b"\n", b"\n    "))


def _end(active: str | None, roots: list[str], updated_at: int) -> bytes:
    rest = {"activeFrameID": active} if active else {}
    text = to_json({**rest, "rootFrameIDs": roots, "updatedAt": updated_at}, indent=2)
    return _END_OF_FRAMES + text[1:] + b"\n"
