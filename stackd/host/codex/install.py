"""Adding stackd to Codex's hooks.json and config.toml, and taking it out again."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from stackd import paths
from stackd.errors import UserError
from stackd.host.bridge import commands
from stackd.host.codex import toml_text, wiring

HOOKS, CONFIG = "hooks.json", "config.toml"
_SERVER = ("mcp_servers", commands.SERVER)
_APPROVALS = ("hooks", "state")
_BOM = "\ufeff"
Json = dict[str, Any]


def user_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").resolve()


def folders(project: Path) -> list[Path]:
    return list(dict.fromkeys([user_folder(), project / ".codex"]))


def add(folder: Path) -> None:
    hooks, config = _read(folder / HOOKS), _read(folder / CONFIG)
    with _naming(folder / HOOKS):
        document = _parse_hooks(hooks)
        fresh = not _has_ours(document)
        changed = _with_hooks(document, folder)
    with _naming(folder / CONFIG):
        mark, text = _split(config)
        if not _server_is_current(text):
            own = toml_text.table(text, _SERVER)
            if own and not _is_our_server(own):
                raise ValueError("it has another MCP server named stackd")
            text = toml_text.remove(text, _SERVER) if own else text
            text = toml_text.add(text, _SERVER, own | wiring.server())
    if fresh:
        before = {"hooks": hooks, "config": config is not None, "folder": folder.exists()}
        paths.private_dir(_record(folder).parent)
        _record(folder).write_text(json.dumps(before))
    texts: dict[Path, str | None] = {folder / CONFIG: mark + text}
    _write(texts | ({folder / HOOKS: _dump(document, hooks)} if changed else {}))


def remove(folder: Path) -> bool:
    """Whether there was anything to remove."""
    before: Json = {}
    with suppress(OSError, ValueError):
        before = json.loads(_record(folder).read_text())
    hooks, texts, moves = _read(folder / HOOKS), dict[Path, str | None](), {}
    with _naming(folder / HOOKS):
        document = _parse_hooks(hooks)
        if _has_ours(document):
            moves = _without_hooks(document)
            same = toml_text.pruned(_parse_hooks(before.get("hooks"))) == toml_text.pruned(document)
            texts[folder / HOOKS] = before.get("hooks") if same else _dump(document, hooks)
    for place in dict.fromkeys([folder, user_folder()]):
        config = _read(place / CONFIG)
        with _naming(place / CONFIG):
            mark, text = _split(config)
            if place == user_folder():
                text = _move_approvals(text, folder / HOOKS, moves)
            if place == folder and _is_our_server(toml_text.table(text, _SERVER)):
                text = toml_text.remove(text, _SERVER)
        if mark + text != (config or ""):
            made = place == folder and not before.get("config")
            texts[place / CONFIG] = None if made and not text.strip() else mark + text
    _write(texts)
    _record(folder).unlink(missing_ok=True)
    if before.get("folder") is False:
        with suppress(OSError):
            folder.rmdir()
    return bool(texts)


def present(folder: Path) -> bool:
    """Also in a file that does not parse."""
    for name, sign in ((HOOKS, b'"stackd"'), (CONFIG, b"stackd.host.bridge")):
        with suppress(OSError):
            if sign in (folder / name).read_bytes():
                return True
    return False


def current(folder: Path) -> bool:
    """Whether `add` would change nothing."""
    with _naming(folder / HOOKS):
        changed = _with_hooks(_parse_hooks(_read(folder / HOOKS)), folder)
    with _naming(folder / CONFIG):
        return _server_is_current(_split(_read(folder / CONFIG))[1]) and not changed


def _parse_hooks(text: str | None) -> Json:
    def once(pairs: list[tuple[str, Any]]) -> Json:
        names = [name for name, _ in pairs]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"it has the key {json.dumps(twice)} twice")
        return dict(pairs)

    text = _split(text)[1]
    document = json.loads(text, object_pairs_hook=once) if text.strip() else {}
    events = document.get("hooks", {}) if isinstance(document, dict) else None
    if not isinstance(events, dict):
        raise ValueError('it should be an object, with an object under "hooks"')
    for event, groups in events.items():
        if not isinstance(groups, list) or not all(
            isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
        ):
            raise ValueError(f'{json.dumps(event)} should be a list of objects with "hooks" lists')
    return dict(document)


def _handlers(document: Json) -> Iterator[tuple[str, Any]]:
    """Each handler, after the end of the key under which Codex keeps its approval."""
    for event, groups in document.get("hooks", {}).items():
        name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
        for index, group in enumerate(groups):
            for place, handler in enumerate(group.get("hooks", [])):
                yield f"{name}:{index}:{place}", handler


def _has_ours(document: Json) -> bool:
    return any(commands.is_ours(handler) for _, handler in _handlers(document))


def _with_hooks(document: Json, folder: Path) -> bool:
    """Whether that changed it. No hook moves, as its approval goes by its position."""
    before = json.dumps(document, sort_keys=True)
    for event, ours in wiring.groups("user" if folder == user_folder() else "project").items():
        groups = document.setdefault("hooks", {}).setdefault(event, [])
        found = [h for group in groups for h in group.get("hooks", []) if commands.is_ours(h)]
        if found:
            found[0].clear()
            found[0].update(ours["hooks"][0])
        else:
            groups.append(ours)
    return json.dumps(document, sort_keys=True) != before


def _without_hooks(document: Json) -> dict[str, str | None]:
    """Gives each handler's old position, and its new one if it is left."""
    before = list(_handlers(document))
    for event, groups in list(document["hooks"].items()):
        for group in list(groups):
            if any(map(commands.is_ours, group.get("hooks", []))):
                group["hooks"] = [h for h in group["hooks"] if not commands.is_ours(h)]
                groups[:] = [g for g in groups if g is not group or g["hooks"]]
                if not groups:
                    del document["hooks"][event]
    after = {id(handler): key for key, handler in _handlers(document)}
    return {key: after.get(id(handler)) for key, handler in before}


def _move_approvals(text: str, file: Path, moves: dict[str, str | None]) -> str:
    """Forget those of stackd's hooks, and let the user's follow their hooks to the new places."""
    for old, new in moves.items():
        keys = (*_APPROVALS, f"{file}:{old}")
        if old != new and toml_text.table(text, keys):
            moved = new and toml_text.rename(text, keys, f"{file}:{new}")
            text = moved or toml_text.remove(text, keys)
            # Codex writes this header with its first approval.
            if tomllib.loads(text).get("hooks", {}).get("state") == {}:
                text = toml_text.remove(text, _APPROVALS)
    return text


def _is_our_server(server: Json) -> bool:
    return "stackd.host.bridge" in str(server.get("args"))


def _server_is_current(text: str) -> bool:
    own = toml_text.table(text, _SERVER)
    return own == own | wiring.server()


def _dump(document: Json, like: str | None) -> str:
    """With the file's indent and line ends, but no byte order mark, which Codex cannot read."""
    indent = re.search(r"\n([ \t]+)\S", like or "")
    text = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in (like or "") else text


def _record(folder: Path) -> Path:
    """What was there before the install."""
    name = hashlib.sha256(bytes(folder)).hexdigest()[:16]
    return paths.state_dir() / "installs" / f"codex-{name}.json"


def _split(text: str | None) -> tuple[str, str]:
    """The byte order mark, if there is one, and the rest."""
    return (_BOM, text[1:]) if text and text.startswith(_BOM) else ("", text or "")


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}: {error.msg}"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"line {line}: it is not UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = re.sub(r"(.*) \(at (line \d+|end of document).*", r"\2: \1", str(error))
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = str(error)
    else:
        return
    raise UserError(f"{file}: {cause}. Nothing was changed.")


def _read(file: Path) -> str | None:
    with _naming(file), suppress(FileNotFoundError):
        return file.read_bytes().decode()
    return None


def _write(texts: dict[Path, str | None]) -> None:
    """Each file whole or not at all, through its link and with its mode. None deletes it."""
    targets = {file.resolve(): text for file, text in texts.items() if text != _read(file)}
    for file in targets:
        if not all(os.access(each, os.W_OK) for each in (file, file.parent) if each.exists()):
            raise UserError(f"{file} cannot be written. Nothing was changed.")
    for file, text in targets.items():
        if text is None:
            file.unlink()
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            draft.write(text.encode(errors="backslashreplace"))
        if file.exists():
            shutil.copymode(file, draft.name)
        Path(draft.name).replace(file)
