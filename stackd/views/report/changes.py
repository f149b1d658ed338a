"""The report's section on what changed: the diff from the task's start to its last stop."""

import re

from stackd.redact import redact
from stackd.text import plural
from stackd.views.report.markup import Html, section, some, tag
from stackd.views.report.story import Story

_LISTED = 30
_OPEN_LINES = 40
_MOST_CHARACTERS = 200_000
_LOOKS = {"+": "added", "-": "removed", "@": "hunk"}


def render(story: Story) -> Html | None:
    said = f"{story.summary.changes.capitalize()}." if story.summary.changes else ""
    if not story.patch:
        names = [tag("p", "", tag("code", "", path)) for path in story.changed_files]
        if not names:
            return section("Changes", said) if said else None
        lead = f"{said} No diff is kept of these files.".lstrip()
        return section("Changes", lead, tag("div", "panel", some(names, _LISTED, "file")))
    room, files, unfolded = _MOST_CHARACTERS, [], 0
    for patch in re.split(r"^diff --git ", story.patch, flags=re.MULTILINE)[1:]:
        fits = len(patch) <= room
        room -= len(patch) if fits else 0
        length = patch.count("\n")
        is_open = fits and unfolded + length <= _OPEN_LINES
        unfolded += length if is_open else 0
        files.append(_file(patch, fits, is_open))
    return section("Changes", said, tag("div", "panel diff", some(files, _LISTED, "file")))


def _file(patch: str, fits: bool, is_open: bool) -> Html:
    header, _, rest = patch.partition("\n")
    # The header is "a/NAME b/NAME", and a name may hold spaces.
    name = header[len(header) // 2 + 1 :].strip('"').removeprefix("b/")
    about, mark, hunks = rest.partition("\n@@")
    lines = (mark + hunks).strip("\n").split("\n") if mark else []
    added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
    counts = tag("small", "", f" +{added:,} -{removed:,}") if lines else None
    if not fits:
        body = [tag("span", "hunk", f"{plural(len(lines), 'line')}: see stackd diff")]
    elif lines:
        # Once as a whole for a key of many lines, and then without each line's sign.
        shown = (line[:1] + redact(line[1:]) for line in redact("\n".join(lines)).split("\n"))
        body = [tag("span", _LOOKS.get(line[:1], ""), line, "\n") for line in shown]
    else:
        body = [tag("span", "hunk", about)]
    title = tag("summary", "", tag("code", "", name), counts)
    return tag("details", "", title, tag("pre", "", body), open="" if is_open else None)
