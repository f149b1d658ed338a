"""How two snapshots differ, and what changed among the files that they leave out."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from stackd.text import clip, plural, printable
from stackd.workspace.checkpoints.listing import Listing, under
from stackd.workspace.checkpoints.records import Record
from stackd.workspace.checkpoints.repository import Repository, join, split, write
from stackd.workspace.checkpoints.snapshot import LARGEST_FILE, MOST_FILES, Snapshot, stamp

_PATCH_FILES = 200
_PATCH_LENGTH = 20_000


def kinds(repository: Repository, old: Snapshot, new: Snapshot) -> dict[str, str]:
    """Each path that differs, as "added", "modified" or "deleted". Large files count too."""
    changes = repository.compare(old.tree, new.tree)
    before = {c.path: "saved" for c in changes if c.old_mode} | old.skipped
    after = {c.path: "changed" for c in changes if c.mode} | new.skipped
    return between(before, after)


def between(before: dict[str, str], after: dict[str, str]) -> dict[str, str]:
    return {
        path: "added" if path not in before else "modified" if path in after else "deleted"
        for path, _ in sorted(before.items() ^ after.items())
    }


def summary(repository: Repository, old: Snapshot, new: Snapshot, files: int) -> str:
    if not files:
        return "no files changed"
    rows = split(repository.run("diff-tree", "-r", "-z", "--numstat", old.tree, new.tree))
    counts = [row.split("\t", 2) for row in rows if not row.startswith("-")]
    counts = [row for row in counts if row[2] not in old.skipped and row[2] not in new.skipped]
    added, removed = (sum(int(row[side]) for row in counts) for side in (0, 1))
    return f"{plural(files, 'file')} changed, +{added} -{removed}"


def patch(repository: Repository, old: Snapshot, new: Snapshot, paths: Sequence[str]) -> str:
    """A short unified diff of these paths, safe for a terminal."""
    return clip(whole_patch(repository, old, new, paths[:_PATCH_FILES]), _PATCH_LENGTH)


def whole_patch(
    repository: Repository, old: Snapshot, new: Snapshot, paths: Sequence[str] | None = None
) -> str:
    if paths is not None and not paths:
        return ""
    # A file that has outgrown the limit is not in the tree, but was not deleted.
    large = [p for p in between(old.skipped, new.skipped) if paths is None or p in paths]
    specs = [f":(literal){path}" for path in paths or ()]
    specs += [f":(literal,exclude){path}" for path in large]
    text = repository.run("diff-tree", "-p", old.tree, new.tree, "--", *specs)
    lines = "".join(f"Not shown, too large or unreadable: {path!r}\n" for path in large)
    # A colour code is content here, and must not vanish from the line that it changes.
    return printable((text.decode(errors="replace") + lines).replace("\x1b", "\ufffd"))


def matching(repository: Repository, globs: Sequence[str], paths: Iterable[str]) -> list[str]:
    """The paths that these lines of a .gitignore would match."""
    if not globs or not (feed := join(f"./{path}" for path in paths)):
        return []
    rules = repository.git_dir / "globs"
    write(rules, os.fsencode("\n".join(re.sub(r"^(!?)\./", r"\1/", glob) for glob in globs)))
    args = ("-c", f"core.excludesFile={rules}", "check-ignore", "-z", "--stdin", "--no-index")
    found = repository.run(*args, feed=feed, tree=repository.git_dir / "empty")
    return [path[2:] for path in split(found)]


def digests(
    repository: Repository, listing: Listing, ignored: Iterable[str], globs: Sequence[str]
) -> dict[str, str]:
    """A digest of each file among the `ignored` files and folders that the globs match."""
    found = {}
    for path in matching(repository, globs, listing.expand(ignored)):
        file = repository.root / path
        with suppress(FileNotFoundError, NotADirectoryError):
            info = file.lstat()
            found[path] = stamp(info)
            if stat.S_ISREG(info.st_mode) and info.st_size <= LARGEST_FILE:
                with suppress(PermissionError):
                    found[path] = hashlib.sha256(file.read_bytes()).hexdigest()
    return found


def hidden(repository: Repository, listing: Listing, start: Record) -> list[str]:
    """Files that only a rule written since the start ignores. The start may hold some of them."""
    before = set(start.files.ignored)
    fresh = {path: rule for path, rule in listing.ignored().items() if not under(path, before)}
    sources = {source for source, _ in fresh.values() if source}
    edited = {s for s in sources if (repository.root / s).stat().st_ctime > start.at}
    if not edited:
        return []
    saved = repository.entries(start.files.tree, edited)
    texts = repository.blobs([entry.blob for entry in saved.values()])
    old_rules = {
        (source, line.strip())
        for source, text in zip(saved, texts, strict=True)
        for line in text.decode("utf-8-sig", "surrogateescape").splitlines()
    }
    entries = [path for path, rule in fresh.items() if rule[0] in edited and rule not in old_rules]
    return list(islice(listing.expand(entries), MOST_FILES))
