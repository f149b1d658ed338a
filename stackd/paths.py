"""Where stackd keeps things. Imported by `stackd status`, so it stays light."""

import os
import zlib
from pathlib import Path

# A socket's path holds 104 bytes on macOS and 108 on Linux.
_SOCKET_PATH_BYTES = 100


def xdg(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    return Path(value) if value.startswith("/") else Path.home() / default


def config_home() -> Path:
    return xdg("XDG_CONFIG_HOME", ".config")


def state_dir() -> Path:
    return xdg("XDG_STATE_HOME", ".local/state") / "stackd"


def vocabulary_dir() -> Path:
    named = os.environ.get("TIKTOKEN_CACHE_DIR")
    return Path(named) if named else xdg("XDG_CACHE_HOME", ".cache") / "stackd" / "tiktoken"


def user_policy() -> Path:
    return config_home() / "stackd" / "policy.toml"


def project_policy(project: Path) -> Path:
    return project / ".opencode" / "stack.toml"


def mirror_dir(project: Path) -> Path:
    return project / ".opencode" / "stack"


def database() -> Path:
    return state_dir() / "stackd.db"


def checkpoints_home() -> Path:
    return state_dir() / "checkpoints"


def checkpoints_dir(project: Path) -> Path:
    import hashlib

    return checkpoints_home() / hashlib.sha256(bytes(project)).hexdigest()[:16]


def leases_dir() -> Path:
    """Each host process keeps a file here locked, by which the daemon learns of its end."""
    return state_dir() / "leases"


def plans_home() -> Path:
    return state_dir() / "plans"


def socket_pointer() -> Path:
    """A file that holds the socket's path, for clients whose environment is not the daemon's."""
    return state_dir() / "socket-path"


def default_socket() -> Path:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    folders = [Path(runtime) / "stackd"] if runtime.startswith("/") else []
    for folder in (*(f for f in folders if f.parent.is_dir()), state_dir()):
        if len(bytes(folder / "stackd.sock")) <= _SOCKET_PATH_BYTES:
            return folder / "stackd.sock"
    return Path(f"/tmp/stackd-{os.getuid()}-{zlib.crc32(bytes(state_dir())):08x}/stackd.sock")


def private_dir(folder: Path) -> Path:
    """Make a folder that only this user can enter, and refuse one that is someone else's."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    folder.chmod(0o700)
    return folder


def project_root(start: Path) -> Path:
    """The git work tree that holds `start`, or else `start`."""
    start = start.resolve()
    return next(filter(is_work_tree, (start, *start.parents)), start)


def is_work_tree(folder: Path) -> bool:
    """An empty `.git` is none. Codex's sandbox makes such in each writable folder, even in /tmp."""
    git = folder / ".git"
    return (git / "HEAD").exists() or (git.is_file() and git.stat().st_size > 0)
