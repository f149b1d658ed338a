"""Says why a check could not start, in a clause that follows "The check could not run: "."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from stackd.workspace.environment import environment
from stackd.workspace.process import SHELL
from stackd.workspace.syntax import Command

_COMPLAINT = re.compile(
    r"(?:^|: )['‘]?([^\s:'‘’]+)['’]?: (?:(?:command )?not found|No such file|Permission denied"
    r"|Is a directory|cannot execute|.*bad interpreter)",
    re.MULTILINE,
)
_BUILTINS = re.compile(
    r"[.:]|alias|break|builtin|cd|command|continue|declare|eval|exec|exit|export|hash|let|local"
    r"|popd|pushd|read|readonly|return|set|shift|shopt|source|trap|type|ulimit|umask|unset|wait"
)
_LONGEST = 200


def before_running(command: str, root: str) -> str:
    """What is wrong with the folder or the command's text, or "" if nothing is."""
    if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir can raise)
        return f"the project's folder, {_shown(root)}, is gone"
    if "\0" in command:
        return "it holds a NUL character"
    # The command may turn on extended patterns itself, which `-n` would not see.
    patterns = ["-O", "extglob"] if SHELL.endswith("bash") else []
    parsed = subprocess.run(
        [SHELL, *patterns, "-n", "-c", command],
        env={},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
    )
    if parsed.returncode == 0:
        return ""
    said = parsed.stderr.decode(errors="replace").partition("\n")[0]
    return f"the shell cannot read it: {_shown(re.sub(r'^.*?[0-9]: ', '', said))}"


def after_running(commands: list[Command], root: str, status: int, output: str) -> str:
    """The reason for the status 126 or 127."""
    folder, folders = Path(root), {}
    for command in commands:
        match _literal(command.words[:2]):
            case ["cd", target]:
                folder /= target
            case [program, *_] if not _BUILTINS.fullmatch(program):
                folders[program] = folder
    # The output names the culprit best, but it may be translated, filtered or thrown away.
    blamed = [name for name in reversed(_COMPLAINT.findall(output)) if "\\" not in name]
    for name in [*blamed[:5], *folders]:
        with suppress(OSError, ValueError):
            if fault := _fault(name, folders.get(name, folder), root):
                return fault
    what = "was not found" if status == 127 else "could not be executed"
    return f"a command in it {what} (exit status {status})"


def _literal(words: list[str]) -> list[str]:
    """The leading words without their quotes, as far as the shell would not expand them."""
    plain = takewhile(lambda word: not re.search(r"[$`*?~(\\]", word), words)
    return [re.sub("['\"]", "", word) for word in plain]


def _fault(name: str, folder: Path, root: str) -> str:
    found = name if "/" in name else _on_path(name)
    file = folder / (found or name)
    shown = _shown(name)
    if not found and file.is_file():
        return f"`{shown}` was not found. For the file of that name, write ./{shown}"
    if not found or not file.exists():
        return f"`{shown}` was not found"
    if file.is_dir():
        return f"`{shown}` is a directory"
    if not os.access(file, os.X_OK):
        path = name if folder == Path(root) else os.path.relpath(file, root)
        return f"`{shown}` is not executable. Run: chmod +x {shlex.quote(_shown(path))}"
    with file.open("rb") as stream:
        first = os.fsdecode(stream.readline(_LONGEST))
    if not first.startswith("#!"):
        return ""
    if first.endswith("\r\n"):
        return f"`{shown}` has Windows line endings (CRLF). Save it with LF line endings"
    for program in first[2:].split()[:2]:
        if not program.startswith("-") and not _on_path(program):
            return f"`{shown}` needs the interpreter `{_shown(program)}`, which was not found"
        if not program.endswith("/env"):
            break
    return ""


def _on_path(name: str) -> str | None:
    return shutil.which(name, path=environment().get("PATH"))


def _shown(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in text[:_LONGEST])
