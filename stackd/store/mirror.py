"""The mirror: a project's frames in `.opencode/stack/`, in the Stack plugin's format."""

import os
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pydantic_core import to_json

from stackd import paths
from stackd.errors import UserError
from stackd.events.inbound import WHOLE_PROJECT, Event, FramesArchived, FramesImported
from stackd.frames.legacy import to_legacy
from stackd.frames.tree import Tree
from stackd.session.project import Project
from stackd.store import takeover
from stackd.store.mirror_folder import FRAMES, STATE, Folder, file_name, holds_state, opened
from stackd.text import plural

_STATE_PATH = f"/{paths.mirror_dir(Path())}/{STATE}"
_IGNORE = b"# stackd writes this folder. Delete it to start afresh.\n*\n"


@dataclass
class _Known:
    """What is remembered of a mirror for as long as its project is in memory."""

    entries: dict[str, bytes] = field(default_factory=dict)
    """Each frame as it was last written into state.json."""
    active: str | None = None
    refused: bool = False
    """The old state could not be taken over, and the user has been told."""


_known: WeakKeyDictionary[Tree, _Known] = WeakKeyDictionary()


def restore(project: Project) -> None:
    """Write the mirror anew if it has gone, as after an agent's `git clean`."""
    if project.meta.mirrored and _is_deleted(project):
        _known.pop(project.tree, None)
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
        _known.pop(project.tree, None)
        count = plural(len(project.tree), "frame")
        notice = f"The files in .opencode/stack were deleted, so stackd archived {count}."
        return [FramesArchived(**_heading(project))], [notice] if len(project.tree) else []
    if not holds_state(project.path):
        _known.pop(project.tree, None)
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
        _known.pop(tree, None)
        return
    if there and not project.meta.mirrored:
        raise UserError(".opencode/stack holds state that has not been taken over")
    with opened(project.path, create=True) as folder:
        _write(folder, project, dirty)
    project.meta.mirrored = True


def _is_deleted(project: Project) -> bool:
    there = os.access(project.path + _STATE_PATH, os.F_OK)
    return not there and holds_state(project.path) is False


def _heading(project: Project) -> dict[str, Any]:
    return {"id": uuid.uuid4().hex, "project": project.path, "session": WHOLE_PROJECT}


def _take_over(project: Project) -> tuple[list[Event], list[str]]:
    known = _known.setdefault(project.tree, _Known())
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
    return [FramesImported(**_heading(project), frames=frames)] if frames else [], notices


def _write(folder: Folder, project: Project, dirty: set[str]) -> None:
    tree, known = project.tree, _known.setdefault(project.tree, _Known())
    if not folder.has(".gitignore"):
        folder.write(".gitignore", _IGNORE)
    removed = [i for i in dirty if i not in tree]
    # A removed frame also leaves its parent's list of children.
    everything = bool(removed) or not known.entries or not folder.has(FRAMES)
    ids = tree.frames if everything else dirty
    texts = {i: to_json(to_legacy(tree, tree[i]), indent=2) for i in ids}
    entries = {i: _entry(i, text) for i, text in texts.items()}
    # Most steps change only counters, which the format does not have.
    changed = {i for i, entry in entries.items() if entry != known.entries.get(i)}
    with folder.enter(FRAMES, create=True) as frames:
        stale = changed if known.entries or removed else changed & dirty
        if everything:
            present = set(frames.json_files())
            stale = stale | {i for i in texts if file_name(i) not in present}
        for frame_id in stale:
            frames.write(file_name(frame_id), texts[frame_id] + b"\n")
        for frame_id in removed:
            frames.remove(file_name(frame_id))
    active = project.meta.touched
    if changed or removed or active != known.active or not folder.has(STATE):
        entries = entries if everything else known.entries | entries
        folder.write(STATE, _state(tree, entries, active))
        known.entries, known.active = entries, active


def _entry(frame_id: str, text: bytes) -> bytes:
    return b"\n    %b: %b" % (to_json(frame_id), text.replace(b"\n", b"\n    "))


def _state(tree: Tree, entries: dict[str, bytes], active: str | None) -> bytes:
    """What `legacy.state_json` gives, put together from frames that are text already."""
    rest = {
        **({"activeFrameID": active} if active in tree else {}),
        "rootFrameIDs": [frame.id for frame in tree.roots()],
        "updatedAt": max((frame.updated_at for frame in tree.frames.values()), default=0),
    }
    frames = b",".join([entries[frame_id] for frame_id in tree.frames])
    return b'{\n  "version": 1,\n  "frames": {%b\n  },%b\n' % (frames, to_json(rest, indent=2)[1:])
