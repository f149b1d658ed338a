"""Keeping an install's files out of git, as they work on this machine only."""

import re
from pathlib import Path

_NAME = ".gitignore"
_BEGIN, _END = (
    b"# Added by `stackd install`, for files of this machine.",
    b"# End of stackd's lines.",
)
_OURS = re.compile(rb"%b.*?%b(?:\r?\n)?" % (re.escape(_BEGIN), re.escape(_END)), re.DOTALL)


def add(folder: Path, names: list[str]) -> None:
    """Ignore these paths in the folder. A .gitignore that holds nothing else ignores itself."""
    file = folder / _NAME
    found = file.read_bytes() if file.exists() else b""
    own = _OURS.sub(b"", found)
    patterns = [f"/{name}".encode() for name in (names if own else [*names, _NAME])]
    # Ours go first, so that the user's last line needs no newline, but after a byte order mark.
    rest = own.removeprefix(b"\xef\xbb\xbf")
    wanted = own.removesuffix(rest) + b"\n".join([_BEGIN, *patterns, _END, rest])
    if wanted != found:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(wanted)


def remove(folder: Path) -> None:
    file = folder / _NAME
    if file.exists() and _OURS.search(found := file.read_bytes()):
        if own := _OURS.sub(b"", found):
            file.write_bytes(own)
        else:
            file.unlink()
