"""Whether an agent has really resolved its conflicts."""

import re

from stackd.host.plan.git import Repository
from stackd.plans.state import Record

_MARKER = "^(<{7}|>{7}|[|]{7})( |\r?$)"
_DIVIDER = "^={7}\r?$"
# In these, seven equals signs may underline a heading.
_PROSE = (".md", ".rst", ".adoc")


def with_markers(repository: Repository, record: Record, tip: str, tree: str) -> list[str]:
    """The files that have more conflict markers in `tree` than on the branch."""

    def grew(path: str, marker: str) -> bool:
        old, new = (re.findall(marker, repository.text(each, path), re.M) for each in (tip, tree))
        return len(new) > len(old)

    found = [path for path in repository.changed(tip, tree, f"-G{_MARKER}") if grew(path, _MARKER)]
    code = [path for path in record.conflicts if not path.lower().endswith(_PROSE)]
    return found or [path for path in code if grew(path, _DIVIDER)]


def one_sided(repository: Repository, record: Record) -> list[str]:
    """The conflicts that ended as the task had the file, without what the other side did."""
    found = []
    for path, before in record.conflicts.items():
        now = repository.text(record.work, path)
        if now == repository.text(before, path):
            theirs, old = (
                repository.text(c, path).split("\n") for c in (record.base, f"{before}^")
            )
            added, removed = set(theirs) - set(old), set(old) - set(theirs)
            if added.difference(now.split("\n")) or removed.intersection(now.split("\n")):
                found.append(path)
    return found
