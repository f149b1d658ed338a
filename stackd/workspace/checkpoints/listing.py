"""Lists a project's files and what it ignores, by asking the user's git. Only reads."""

# Path objects would double the cost of looking at a file.
# ruff: noqa: PTH110, PTH114

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from stackd import paths
from stackd.paths import is_work_tree
from stackd.workspace.checkpoints.repository import GitFailed, Repository, git, join, split
from stackd.workspace.walk import LITTER, is_litter

_SECONDS = 20
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard", *(f"-x{n}" for n in LITTER))


def under(path: str, entries: Collection[str]) -> bool:
    """Whether `entries` has this path, or one of its folders as "a/b/"."""
    return path in entries or any(path[: m.end()] in entries for m in re.finditer("/", path))


class Listing:
    """One look at the project and the repositories inside it. Paths are the project's."""

    def __init__(self, repository: Repository, known: set[str]) -> None:
        """`known` holds paths that are known to be files, to save looking at each."""
        self._repository, self._root = repository, repository.root
        own = (paths.mirror_dir(self._root), paths.state_dir().resolve())
        self._own = tuple(f"{os.path.relpath(folder, self._root)}/" for folder in own)
        self._prefixes = [""]
        self.files: set[str] = set()
        """Tracked files, and untracked ones that are not ignored. Some may not exist."""
        self.new: set[str] = set()
        """Those of them that are not `known`."""
        for prefix in self._prefixes:
            names = split(self._ask(prefix, *_UNTRACKED, "--cached"))
            found = {prefix + name for name in names} if prefix else set(names)
            for path in found - known:
                folder = f"{self._root}/{path.removesuffix('/')}"
                if path.startswith(self._own):
                    found.remove(path)
                elif os.path.exists(f"{folder}/.git") and not os.path.islink(folder):
                    found.remove(path)
                    self._prefixes.append(path.removesuffix("/") + "/")
                else:
                    self.new.add(path)
            if prefix:
                self.files |= found
            else:
                self.files = found

    def ignored(self) -> dict[str, tuple[str, str]]:
        """Ignored files, and folders as "a/b/", each with the file and the line that ignore it."""
        found: dict[str, tuple[str, str]] = {}
        for prefix in self._prefixes:
            names = split(self._ask(prefix, *_UNTRACKED, "--ignored", "--directory"))
            found |= {prefix + name: ("", "") for name in names if is_litter(name)}
            # git also lists a folder that no rule ignores, if all that it holds is ignored.
            feed = join(f"./{name.removesuffix('/')}" for name in names if not is_litter(name))
            asked = ("check-ignore", "-z", "-v", "--stdin", "--no-index")
            fields = split(self._ask(prefix, *asked, feed=feed)) if feed else []
            folders = set(names)
            for source, line, name in zip(fields[::4], fields[2::4], fields[3::4], strict=True):
                path = name[2:] + "/" * (f"{name[2:]}/" in folders)
                if not line.startswith("!") and not (prefix + path).startswith(self._own):
                    found[prefix + path] = os.path.join(prefix, source), line  # noqa: PTH118
        return found

    def expand(self, entries: Iterable[str]) -> Iterator[str]:
        """The files in these ignored files and folders, without what tools leave behind."""
        for entry in entries:
            if is_litter(entry) or entry in self._own:
                continue
            if not entry.endswith("/"):
                yield entry
                continue
            inside = []
            with suppress(OSError), os.scandir(self._root / entry) as children:
                inside = [
                    entry + child.name + "/" * child.is_dir(follow_symlinks=False)
                    for child in children
                ]
            yield from self.expand(inside)

    def _ask(self, prefix: str, *args: str, feed: bytes = b"") -> bytes:
        folder = self._root / prefix
        env = {"GIT_WORK_TREE": str(folder), "GIT_CEILING_DIRECTORIES": str(folder.parent)}
        if is_work_tree(folder):
            with suppress(GitFailed):
                return git(folder, *args, feed=feed, env=env, seconds=_SECONDS)
        # With no repository that git can read, nothing is tracked, and .gitignore still counts.
        ours = self._repository.git_dir
        env |= {"GIT_DIR": str(ours), "GIT_INDEX_FILE": str(ours / "no-index")}
        return git(folder, *args, feed=feed, env=env, seconds=_SECONDS)
