"""Recovering as many frames as possible from the Stack plugin's files, even damaged ones."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

from stackd.frames.legacy import from_legacy
from stackd.store.mirror_folder import STATE
from stackd.text import one_line

Old = dict[str, Any]

_FIELDS = {
    name.lower(): name
    for name in (
        *("sessionID", "parentSessionID", "status", "title", "artifacts", "decisions"),
        *("successCriteria", "successCriteriaCompacted", "results", "resultsCompacted"),
        *("plannedChildren", "createdAt", "updatedAt", "invalidationReason", "invalidatedAt"),
    )
}
# The plugin writes the id first. Inside a string the quotes would be escaped.
_FRAME_START = re.compile(r'\{\s*+"sessionID"\s*+:\s*+"([^"\\]{1,200})"')


@dataclass
class Recovered:
    frames: list[Old] = field(default_factory=list)
    """Parents before their children, and siblings in their order."""
    damage: list[str] = field(default_factory=list)
    lost: dict[str, str] = field(default_factory=dict)
    """A description of each frame that is referred to but could not be read, by its id."""


def recover(files: dict[str, bytes | None]) -> Recovered:
    """Takes contents by path, with None for a link. Of two copies of a frame, the later wins."""
    found = Recovered()
    frames: dict[str, Old] = {}
    for name, data in files.items():
        for raw in _objects(name, data, found):
            old = _checked(name, raw, found)
            if old and old["updatedAt"] > frames.get(old["sessionID"], {}).get("updatedAt", -1):
                frames[old["sessionID"]] = old
    for old in frames.values():
        for other in filter(None, (old.get("parentSessionID"), *old["plannedChildren"])):
            found.lost.setdefault(other, f'{other} (named by "{old.get("title", "")[:60]}")')
    found.lost = {i: what for i, what in found.lost.items() if i not in frames}
    found.frames = _in_order(frames, found)
    return found


def _objects(name: str, data: bytes | None, found: Recovered) -> list[Any]:
    try:
        if data is None:
            raise ValueError("it is a link or a folder")
        content = json.loads(data)
        if name != STATE:
            return [content]
        frames = content.get("frames") if isinstance(content, dict) else None
        if not isinstance(frames, dict):
            raise ValueError('it has no table of "frames"')
        return list(frames.values())
    except (ValueError, RecursionError) as error:
        found.damage.append(f"{one_line(name)} was damaged ({one_line(str(error))}).")
        return _salvaged((data or b"").decode(errors="replace"), found)


def _salvaged(text: str, found: Recovered) -> list[Any]:
    """The frames that are still whole in a file that was cut off or written twice at once."""
    objects = []
    for start, following in pairwise([*_FRAME_START.finditer(text), None]):
        assert start is not None
        piece = text[start.start() : following.start() if following else None]
        try:
            objects.append(json.JSONDecoder().raw_decode(piece)[0])
        except (ValueError, RecursionError):
            found.lost[start[1]] = f"{start[1]} (cut off)"
    return objects


def _checked(name: str, raw: Any, found: Recovered) -> Old | None:
    fields = raw.items() if isinstance(raw, dict) else ()
    old = {_FIELDS[k.lower()]: _valid_utf8(v) for k, v in fields if k.lower() in _FIELDS}
    if isinstance(old.get("status"), str):
        old["status"] = old["status"].strip().lower()
    try:
        frame = from_legacy(old)
    except ValidationError as error:
        detail = error.errors()[0]
        label = str(old.get("sessionID", f"a frame in {name}"))
        found.lost[label] = f"{label} ({detail['loc'][0]}: {detail['msg']})"
        return None
    planned = old.get("plannedChildren")
    return {key: value for key, value in old.items() if value is not None} | {
        "createdAt": frame.created_at,
        "updatedAt": frame.updated_at,
        "plannedChildren": [i for i in planned if i] if isinstance(planned, list) else [],
    }


def _valid_utf8(value: Any) -> Any:
    """Replace the lone surrogates that JavaScript leaves when it cuts an emoji in half."""
    if isinstance(value, list):
        return [_valid_utf8(item) if isinstance(item, str) else None for item in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _in_order(frames: dict[str, Old], found: Recovered) -> list[Old]:
    # Frames that were planned together share a millisecond; only their parent knows their order.
    place = {i: n for old in frames.values() for n, i in enumerate(old["plannedChildren"])}
    by_age = sorted(frames, key=lambda i: (frames[i]["createdAt"], place.get(i, 0)))
    children = defaultdict(list)
    for frame_id in by_age:
        children[frames[frame_id].get("parentSessionID")].append(frame_id)
    roots = [i for i in by_age if frames[i].get("parentSessionID") not in frames]
    ordered: dict[str, Old] = {}
    for top in (*roots, *by_age):
        if top in ordered:
            continue
        if frames[top].get("parentSessionID") in frames:
            del frames[top]["parentSessionID"]
            found.damage.append(
                f"The parents of {one_line(top)} ran in a circle; it is now a root."
            )
        queue = [top]
        for frame_id in queue:
            ordered[frame_id] = frames[frame_id]
            queue += [child for child in children[frame_id] if child != top]
    return list(ordered.values())
