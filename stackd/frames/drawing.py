"""The tree as text, for the agent and the terminal alike."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from stackd.frames.frame import Frame, Status
from stackd.frames.tree import Tree
from stackd.text import one_line, plural

ICONS: dict[Status, str] = {
    "planned": "○",
    "in_progress": "→",
    "completed": "✓",
    "failed": "✗",
    "blocked": "!",
    "invalidated": "⊘",
}
LEGEND = "  ".join(f"{icon} {status}" for status, icon in ICONS.items())


def name(frame: Frame) -> str:
    return f'"{one_line(frame.title, 80)}" ({frame.id})'


def marks(frame: Frame) -> list[str]:
    if frame.kind in ("automatic", "subagent"):
        return [frame.kind]
    return ["unverified"] if frame.unverified else ["verified"] if frame.verified else []


def branches(tree: Tree, top: Frame) -> Iterator[tuple[str, str, Frame]]:
    """Each frame from `top` down, with the lines to draw before its first row and its others."""
    stack = [("", "", top)]
    while stack:
        first, rest, frame = stack.pop()
        yield first, rest, frame
        for place, child in enumerate(reversed(tree.children(frame))):
            fork, below = ("└─ ", "   ") if place == 0 else ("├─ ", "│  ")
            stack.append((rest + fork, rest + below, child))


def draw(
    tree: Tree, tops: Iterable[Frame], active: Collection[str] = (), details: bool = False
) -> Iterator[str]:
    for top in tops:
        for first, rest, frame in branches(tree, top):
            notes = ", ".join([frame.id, *marks(frame)])
            here = " ◀ active" if frame.id in active else ""
            yield f"{first}{ICONS[frame.status]} {one_line(frame.title)} ({notes}){here}"
            if details:
                yield from (f"{rest}    {k}: {one_line(v, 300)}" for k, v in _details(frame) if v)


def counts(frames: Iterable[Frame]) -> str:
    found = Counter(frame.status for frame in frames)
    parts = ", ".join(f"{found[status]} {status}" for status in ICONS if found[status])
    return plural(found.total(), "frame") + (f": {parts}" if parts else "")


def _details(frame: Frame) -> list[tuple[str, str]]:
    return [
        ("criteria", frame.criteria_short or frame.criteria),
        ("check", frame.check),
        ("summary", frame.summary),
        ("artifacts", ", ".join(frame.artifacts)),
        ("decisions", "; ".join(frame.decisions)),
    ]
