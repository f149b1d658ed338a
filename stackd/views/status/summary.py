"""The summary's entries: which of them are shown, and how."""

import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

from stackd.text import one_line, printable

Group = Literal[
    "needs_you", "stuck", "limit", "error", "silent", "working",
    "proven", "unproven", "stopped", "idle",
]  # fmt: skip
_DAY_MS = 86_400_000


class Entry(NamedTuple):
    group: Group
    title: str
    project: str
    at: int
    """When it last changed, in milliseconds since the epoch."""
    summary: str
    action: str
    """What `command` is for, such as "Answer"."""
    command: str
    """The one next command, which works from any folder."""
    question: str = ""
    notes: tuple[str, ...] = ()
    """More that the user must know, such as a command that the guard refused."""
    host: str = ""
    session: str = ""


class _Heading(NamedTuple):
    title: str
    most: int
    days: int
    """Counted back from the latest entry and not from today, so a holiday hides nothing."""


# In the order in which they are shown.
GROUPS: dict[Group, _Heading] = {
    "needs_you": _Heading("Needs you", 8, 14),
    "stuck": _Heading("Stuck", 3, 3),
    "limit": _Heading("At a limit", 3, 3),
    "error": _Heading("Error", 3, 3),
    "silent": _Heading("Silent, with no outcome", 3, 3),
    "working": _Heading("Still working", 3, 3),
    "proven": _Heading("Done and proven", 3, 3),
    "unproven": _Heading("Done without proof", 3, 3),
    "stopped": _Heading("Stopped", 2, 1),
    "idle": _Heading("Idle", 0, 0),
}


class Summary(NamedTuple):
    entries: list[Entry]
    left_out: dict[Group, int]


def choose(entries: list[Entry], everything: bool) -> Summary:
    """The latest few of each group."""
    entries = sorted(entries, key=lambda entry: -entry.at)
    chosen = Summary([], {})
    for group, heading in GROUPS.items():
        members = [entry for entry in entries if entry.group == group]
        recent = [e for e in members if entries[0].at - e.at <= heading.days * _DAY_MS]
        shown = members if everything else recent[: heading.most]
        chosen.entries.extend(shown)
        if len(shown) < len(members):
            chosen.left_out[group] = len(members) - len(shown)
    return chosen


def as_json(chosen: Summary) -> dict[str, Any]:
    return {"entries": [entry._asdict() for entry in chosen.entries], "left_out": chosen.left_out}


def paragraphs(chosen: Summary, now: int) -> list[str]:
    parts = []
    for group, heading in GROUPS.items():
        if shown := [_text(entry, now) for entry in chosen.entries if entry.group == group]:
            more = chosen.left_out.get(group)
            count = f" ({len(shown)} of {len(shown) + more:,})" if more else ""
            parts.append("\n".join([heading.title + count, *shown]))
    if chosen.left_out:
        counts = (f"{GROUPS[g].title.lower()}: {n:,}" for g, n in chosen.left_out.items())
        parts.append(f"Left out ({'; '.join(counts)}). `stackd status --all` shows them.")
    return parts


def _text(entry: Entry, now: int) -> str:
    home = str(Path.home()).rstrip("/") + "/"
    place = "~/" + entry.project[len(home) :] if entry.project.startswith(home) else entry.project
    gone = "" if os.access(entry.project, os.F_OK) else " (the folder is gone)"
    facts = [one_line(place, 200) + gone, one_line(entry.host, 20), _ago(now - entry.at)]
    title = one_line(entry.title or entry.session, 70)
    # The bar keeps an agent's words from passing for a heading or a command of ours.
    question = [f"    │ {line}" for line in printable(entry.question).splitlines() if line.strip()]
    return "\n".join(
        [
            f"  • {title}  [{', '.join(filter(None, facts))}]",
            *(f"    {one_line(line, 300)}" for line in (entry.summary, *entry.notes) if line),
            *question,
            f"    {entry.action}:",
            f"      {entry.command}",
        ]
    )


def _ago(milliseconds: int) -> str:
    minutes = milliseconds // 60_000
    if minutes < 1:
        return "just now"
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} hours ago" if minutes < 48 * 60 else f"{minutes // 1440} days ago"
