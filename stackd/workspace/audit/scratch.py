"""A copy of the project in which a check can run, with the ignored files that it needs.

Installed packages are linked one by one, and all else is copied, so that what the check writes,
installs or removes stays in the copy.
"""

import fcntl
import os
import re
import shutil
import stat
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from stackd.workspace.audit import remap
from stackd.workspace.environment import environment

_PREFIX = "stackd-rerun-"
_MOST_FILES = 300_000
_MOST_BYTES = 1024 * 2**20
_BIGGEST_FILE = 64 * 2**20
_BIGGEST_CACHE = 256 * 2**20
_MOST_NEIGHBOURS = 500
_CACHE = re.compile(r"__pycache__|\.(pytest|mypy|ruff)_cache|\.eslintcache|.*\.tsbuildinfo")
_NODE_CACHE = re.compile(r"\.(cache|vite.*|tmp)")
_NAMES_THE_PROJECT = re.compile(r".*\.(pth|egg-link)|__editable__.*\.py|_.*editable.*\.py")


class Cancelled(Exception):
    pass


@contextmanager
def copy_of(root: str, cancel: threading.Event) -> Iterator["Scratch"]:
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        with (folder / "new").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (folder / "new").rename(folder / "lock")
            yield Scratch(Path(root), folder, cancel)


def _remove_abandoned() -> None:
    """Remove the copies of processes that were killed."""
    for file in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/lock"):
        with suppress(OSError):
            if file.parent.lstat().st_uid == os.getuid():
                with file.open() as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(file.parent)


class Scratch:
    def __init__(self, source: Path, folder: Path, cancel: threading.Event) -> None:
        self._source, self._folder, self._cancel = source, folder, cancel
        self._files = self._bytes = 0
        self.root = folder / "in" / source.name
        names = {str(source)}
        if source.is_relative_to(home := Path.home()) and source != home:
            names |= {f"{way}/{source.relative_to(home)}" for way in ("~", "$HOME", "${HOME}")}
        self._names = names
        self.root.parent.mkdir()
        self._tree(source, self.root)
        self._link_neighbours()

    def moved(self, text: str) -> str:
        """The text, with the copy's path wherever it has the project's."""

        def place(found: re.Match[str]) -> str:
            path = found[0].replace("\\ ", " ")
            ours = path in self._names or os.path.realpath(path) == str(self._source)
            copy = str(self.root)
            return found[0] if not ours else copy if path == found[0] else copy.replace(" ", "\\ ")

        spelled = [re.escape(name).replace("\\ ", r"\\? ") for name in self._names]
        linked = rf"(?:/[\w.@+-]+)*?/{re.escape(self._source.name)}"
        return re.sub(rf"(?<![\w.~}}-])(?:{'|'.join(spelled)}|{linked})(?![\w.@+-])", place, text)

    def command(self, command: str) -> str:
        """The check as it runs here. A `PYTHONPATH` of its own must not drop ours."""
        return re.sub(
            r"(?<![\w$])PYTHONPATH=", f"PYTHONPATH={self._folder}/python:", self.moved(command)
        )

    def variables(self, added: Mapping[str, str]) -> dict[str, str]:
        """What to add to the environment, so that nothing leads back to the project."""
        given = {**environment(), **added}
        env = {**added, **{n: moved for n, v in given.items() if (moved := self.moved(v)) != v}}
        hook = self._folder / "python"
        hook.mkdir()
        shutil.copyfile(remap.__file__, hook / "sitecustomize.py")
        env["PYTHONPATH"] = os.pathsep.join(
            filter(None, [str(hook), (given | env).get("PYTHONPATH")])
        )
        env |= {remap.PROJECT: str(self._source), remap.COPY: str(self.root)}
        env |= {"PYTHONDONTWRITEBYTECODE": "1", "UV_NO_SYNC": "1"}
        # In a build folder shared with the project, the old tests would pass for the newest.
        if (self.root / "Cargo.toml").exists() or "CARGO_TARGET_DIR" in given:
            target = env.get("CARGO_TARGET_DIR", str(self.root / "target"))
            env |= {"CARGO_TARGET_DIR": target, "CARGO_BUILD_BUILD_DIR": target}
        return env

    def write(self, path: str, text: str) -> None:
        """Replace a file, never through a link."""
        file = self.root / path
        if not file.parent.resolve().is_relative_to(self.root):
            raise OSError(f"{path} lies behind a link")
        mode = file.stat().st_mode if file.exists() else 0o644
        file.unlink(missing_ok=True)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(errors="surrogateescape"))
        file.chmod(stat.S_IMODE(mode))

    def redirect(self, path: str) -> None:
        """Make a script or a configuration that names the project name the copy."""
        file = self.root / path
        if file.is_file() and not file.is_symlink() and file.stat().st_size < 2**20:
            text = file.read_bytes().decode(errors="surrogateescape")
            if "\0" not in text and (moved := self.moved(text)) != text:
                self.write(path, moved)

    def _entries(self, source: Path, copy: Path) -> Iterator[tuple[Path, Path]]:
        copy.mkdir(exist_ok=True)
        with suppress(PermissionError, FileNotFoundError):
            for entry in sorted(source.iterdir()):
                self._files += 1
                if self._cancel.is_set():
                    raise Cancelled
                if self._files > _MOST_FILES:
                    raise OSError(f"the project has over {_MOST_FILES:,} files")
                if not _CACHE.fullmatch(entry.name) and entry != self._folder:
                    yield entry, copy / entry.name

    def _tree(self, source: Path, copy: Path) -> None:
        for entry, to in self._entries(source, copy):
            if entry.name == ".git" and not entry.is_symlink():
                self._git(entry, to)
            elif entry.is_symlink() or not entry.is_dir():
                self._file(entry, to)
            elif entry.name == "node_modules":
                self._node_packages(entry, to)
            elif entry.name == "site-packages":
                self._python_packages(entry, to)
            elif entry.name == "bin" and (source / "pyvenv.cfg").exists():
                for program, place in self._entries(entry, to):
                    self._redirected(program, place)
            elif not _is_big_cache(entry):
                self._tree(entry, to)

    def _file(self, source: Path, copy: Path) -> None:
        with suppress(PermissionError, FileNotFoundError):
            info = source.lstat()
            if stat.S_ISLNK(info.st_mode):
                target = Path(os.path.normpath(source.parent / source.readlink()))
                if not target.is_relative_to(self._source) and source.resolve().is_relative_to(
                    self._source
                ):
                    target = source.resolve()
                copy.symlink_to(self.moved(str(target)))
            elif not stat.S_ISREG(info.st_mode):
                return
            elif info.st_size > (_BIGGEST_FILE if self._bytes < _MOST_BYTES else 2**16):
                copy.symlink_to(source)
            else:
                self._bytes += info.st_size
                # Cargo's builds hold the project's path, so it must take each source for new.
                (shutil.copy if source.suffix == ".rs" else shutil.copy2)(source, copy)

    def _redirected(self, source: Path, copy: Path) -> None:
        if source.is_dir() or (source.is_file() and source.lstat().st_size > 2**20):
            copy.symlink_to(source)
        else:
            self._file(source, copy)
            self.redirect(str(copy.relative_to(self.root)))

    def _node_packages(self, source: Path, copy: Path) -> None:
        for entry, to in self._entries(source, copy):
            if entry.is_symlink() or not entry.is_dir():
                self._file(entry, to)  # A workspace's package is a link into the project.
            elif entry.name.startswith("@") or entry.name == ".bin":
                self._node_packages(entry, to)
            elif not _NODE_CACHE.fullmatch(entry.name):
                to.symlink_to(entry)

    def _python_packages(self, source: Path, copy: Path) -> None:
        # What was installed from a folder may be installed again, which removes its files first.
        records = (found.with_name("RECORD") for found in source.glob("*/direct_url.json"))
        lines = (
            line for r in records if r.exists() for line in os.fsdecode(r.read_bytes()).splitlines()
        )
        local = {re.split(r"[/,]", line)[0] for line in lines}
        for entry, to in self._entries(source, copy):
            if _NAMES_THE_PROJECT.fullmatch(entry.name):
                self._redirected(entry, to)
            elif entry.name in local and entry.is_dir():
                self._tree(entry, to)
            else:
                to.symlink_to(entry)

    def _git(self, source: Path, copy: Path) -> None:
        """A repository of the copy's own, which reads the project's objects and adds none there."""
        if source.is_dir():
            folders = [source]
        else:  # A worktree or a submodule.
            pointer = os.fsdecode(source.read_bytes()).removeprefix("gitdir:").strip()
            folders = [source.parent / pointer]
            if (common := folders[0] / "commondir").exists():
                folders.insert(0, folders[0] / common.read_text().strip())
        for folder in folders:
            for entry, to in self._entries(folder, copy):
                if entry.name == "refs":
                    self._tree(entry, to)
                elif re.fullmatch(r"HEAD|index|sharedindex.*|packed-refs|shallow", entry.name):
                    shutil.copy2(entry, to)
                elif entry.name in ("info", "reftable"):
                    self._tree(entry, to)
                elif entry.name == "config":
                    to.write_bytes(
                        re.sub(rb"(?m)^\s*(worktree|bare|fsmonitor)\s*=.*", b"", entry.read_bytes())
                    )
        (copy / "objects/info").mkdir(parents=True)
        (copy / "objects/info/alternates").write_bytes(bytes((folders[0] / "objects").resolve()))

    def _link_neighbours(self) -> None:
        """Keep paths such as `../shared` working."""
        with suppress(OSError):
            others = [
                p
                for p in self._source.parent.iterdir()
                if p.name not in (self._source.name, ".git")
            ]
            for other in others if len(others) <= _MOST_NEIGHBOURS else []:
                if other != self._folder:
                    (self.root.parent / other.name).symlink_to(other)


def _is_big_cache(folder: Path) -> bool:
    """Whether it is a build folder, like Cargo's, that is better built again than copied."""
    if not os.path.exists(folder / "CACHEDIR.TAG") or os.path.exists(folder / "pyvenv.cfg"):  # noqa: PTH110
        return False
    size = 0
    for parent, _, names in os.walk(folder):
        with suppress(OSError):
            size += sum(Path(parent, name).lstat().st_size for name in names)
        if size > _BIGGEST_CACHE:
            return True
    return False
