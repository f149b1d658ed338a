"""Whether an agent has really resolved a merge. It reads the commit of the agent's files."""

import re

from stackd.host.plan.git import Repository
from stackd.plans.state import Record

_MARKER = "^(<{7}|>{7}|[|]{7})( |\r?$)"
_DIVIDER = "^={7}\r?$"
# In these, seven equals signs may underline a heading.
_PROSE = (".md", ".rst", ".adoc")


def with_markers(repository: Repository, record: Record) -> list[str]:
    """The files that have more conflict markers than on the branch."""
    sides = record.base, record.work

    def grew(path: str, marker: str) -> bool:
        old, new = (re.findall(marker, repository.text(each, path), re.M) for each in sides)
        return len(new) > len(old)

    found = [path for path in repository.changed(*sides, f"-G{_MARKER}") if grew(path, _MARKER)]
    code = [path for path in record.conflicts if not path.lower().endswith(_PROSE)]
    return found or [path for path in code if grew(path, _DIVIDER)]


def one_sided(repository: Repository, record: Record) -> list[str]:
    """The files that are just as one side had them, and lack what the other side did there."""
    if not record.before_merge:
        return []
    ours, theirs, common = record.before_merge, record.base, f"{record.before_merge}^"
    found = []
    for kept, other in ((ours, theirs), (theirs, ours)):
        differing = set(repository.changed(kept, record.work))
        for path in (path for path in repository.changed(common, other) if path not in differing):
            old, new, now = (
                set(repository.text(c, path).split("\n")) for c in (common, other, kept)
            )
            if new - old - now or (old - new) & now:
                found.append(path)
    return found
