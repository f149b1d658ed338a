"""The frame context: ancestors, finished siblings and the current frame, each within a budget."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from stackd.context.tokens import Count
from stackd.frames.frame import Frame
from stackd.frames.tree import Tree
from stackd.policy.model import Context, Policy
from stackd.text import clip, printable

# Only the latest siblings are weighed, so that the cost does not grow with the tree.
_SIBLINGS_WEIGHED = 24
_SIBLINGS_ALWAYS = 3
_LIST_ITEMS = 20
_FIELD_LENGTHS = (2000, 800, 300, 120, 40)
_WORD = re.compile(r"\w{4,40}")


@dataclass(frozen=True)
class Built:
    xml: str
    tokens: dict[str, int]
    """For `ancestors`, `siblings`, `current` and `total`."""
    left_out: dict[str, int]


def build(tree: Tree, frame: Frame, policy: Policy, count: Count) -> Built:
    budget = policy.context
    ancestors = tree.ancestors(frame)
    if frame.kind == "subagent" and not policy.subagents.inject_parent_context:
        ancestors, siblings, finished = [], list[Frame](), 0
    else:
        siblings, finished = _relevant(tree, frame, policy)

    # The wrapper, at its largest, is paid for first; then the frame, the goal and the siblings.
    room = budget.total - count(_wrap(["", "", ""], len(ancestors), finished))
    current = _fit(frame, "current", min(budget.current, room), count, _FIELD_LENGTHS)
    room -= count(current)
    above = _ancestors(ancestors, min(budget.ancestors, room), count)
    room -= count("".join(above))
    beside = _take(siblings, "sibling", min(budget.siblings, room), count)

    parts = {"ancestors": "".join(above), "siblings": "".join(beside), "current": current}
    left_out = {"ancestors": len(ancestors) - len(above), "siblings": finished - len(beside)}
    xml = _wrap(parts.values(), *left_out.values())
    tokens = {part: count(text) for part, text in parts.items()}
    return Built(xml, tokens | {"total": count(xml)}, left_out)


def budgets(context: Context) -> dict[str, int]:
    return context.model_dump(include={"ancestors", "siblings", "current", "total"})


def _wrap(parts: Iterable[str], ancestors: int, siblings: int) -> str:
    omitted = f'<omitted ancestors="{ancestors}" siblings="{siblings}"/>\n'
    body = "".join(parts) + (omitted if ancestors or siblings else "")
    return f"<stack-context>\n{body}</stack-context>"


def _ancestors(nearest_first: list[Frame], room: int, count: Count) -> list[str]:
    """The goal is kept first, then the nearest frames. They are shown from the top down."""
    if not nearest_first:
        return []
    *between, goal = nearest_first
    share = room // 2 if between else room
    top = _fit(goal, "ancestor", share, count, _FIELD_LENGTHS) or _fit(
        goal, "ancestor", room, count, _FIELD_LENGTHS[-1:]
    )
    rest = _take(between, "ancestor", room - count(top), count)
    return [text for text in (top, *reversed(rest)) if text]


def _relevant(tree: Tree, frame: Frame, policy: Policy) -> tuple[list[Frame], int]:
    """The latest few finished siblings, then those that share most words with the frame."""
    weighed, finished = tree.latest_finished(frame.parent or "", _SIBLINGS_WEIGHED)
    latest = [
        sibling
        for sibling in weighed
        if sibling is not frame
        and (sibling.kind != "subagent" or policy.subagents.propagate_summaries)
    ]
    wanted = _words(frame)
    shared = {older.id: len(wanted & _words(older)) for older in latest[_SIBLINGS_ALWAYS:]}
    related = sorted((s for s in latest if shared.get(s.id)), key=lambda s: -shared[s.id])
    return latest[:_SIBLINGS_ALWAYS] + related, finished - bool(frame.parent and frame.finished)


def _words(frame: Frame) -> set[str]:
    text = " ".join([frame.title, frame.criteria[:500], frame.summary[:500], *frame.artifacts[:9]])
    return set(_WORD.findall(text.lower()))


def _take(frames: list[Frame], tag: str, room: int, count: Count) -> list[str]:
    taken = []
    for frame in frames:
        text = _fit(frame, tag, room, count, _FIELD_LENGTHS[1:4])
        if not text:
            break
        taken.append(text)
        room -= count(text)
    return taken


def _fit(frame: Frame, tag: str, room: int, count: Count, lengths: tuple[int, ...]) -> str:
    """The fullest form of a frame that fits, or nothing."""
    forms = (_element(frame, tag, length) for length in lengths)
    return next((form for form in forms if count(form) <= room), "")


def _element(frame: Frame, tag: str, length: int) -> str:
    items = min(_LIST_ITEMS, length // 100)
    criteria = frame.criteria if tag == "current" else frame.criteria_short or frame.criteria
    fields = [
        ("title", frame.title),
        ("success-criteria", "" if tag == "sibling" or criteria == frame.title else criteria),
        ("check", frame.check if tag == "current" else ""),
        ("results" if tag == "sibling" else "checkpoint", frame.summary if items else ""),
        ("artifacts", ", ".join(frame.artifacts[::-1][:items][::-1])),
        ("decisions", "; ".join(frame.decisions[::-1][:items][::-1])),
    ]
    body = "".join(f"<{name}>{_text(text, length)}</{name}>" for name, text in fields if text)
    return f'<{tag} id="{_text(frame.id, 200)}" status="{frame.status}">{body}</{tag}>\n'


def _text(text: str, length: int) -> str:
    return escape(printable(clip(text, length)))
