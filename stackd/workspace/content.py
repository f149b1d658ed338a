"""Names a file by its content, as git would, so that ids from git and from disk compare."""

# Path objects would double the cost of looking at a file.
# ruff: noqa: PTH115, PTH123

import hashlib
import os
import stat
import time

ABSENT = "-"
_LARGEST_FILE = 4 * 2**20
_BYTES_PER_SCAN = 128 * 2**20
# A file written twice within one tick of the file system's clock keeps its timestamps.
_RACY_NS = 2 * 10**9


class Contents:
    def __init__(self, root: str) -> None:
        self.algorithm = "sha1"
        self._root = root
        self._known: dict[str, tuple[str, str]] = {}

    def ids(self, paths: set[str]) -> dict[str, str]:
        """Each path's mode and blob id. Past a size, its timestamps stand in for the blob id."""
        ids = dict.fromkeys(paths, ABSENT)
        budget = _BYTES_PER_SCAN
        # The order is fixed and cached files are charged too, so that every process agrees.
        for path in sorted(paths):
            file = f"{self._root}/{path}"
            try:
                info = os.lstat(file)
                if stat.S_ISLNK(info.st_mode):
                    ids[path] = f"120000 {self._blob(os.fsencode(os.readlink(file)))}"
            except OSError:
                continue
            if stat.S_ISREG(info.st_mode):
                name = f"{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}:{self.algorithm}"
                if info.st_size <= min(_LARGEST_FILE, budget):
                    budget -= info.st_size
                    name = self._read(file, name, info.st_ctime_ns)
                ids[path] = f"{'100755' if info.st_mode & stat.S_IXUSR else '100644'} {name}"
        return ids

    def _read(self, file: str, stamp: str, changed_ns: int) -> str:
        known = self._known.get(file)
        if known and known[0] == stamp:
            return known[1]
        settled = time.time_ns() - changed_ns > _RACY_NS
        try:
            with open(file, "rb") as stream:
                blob = self._blob(stream.read())
        except OSError:
            return stamp
        if settled:
            self._known[file] = stamp, blob
        return blob

    def _blob(self, data: bytes) -> str:
        whole = b"blob %d\0%b" % (len(data), data)
        return hashlib.new(self.algorithm, whole, usedforsecurity=False).hexdigest()
