"""What `install`, `uninstall` and `doctor` do with Claude Code's files. No host is started."""

import json
import os

import pytest

from stackd.errors import UserError
from stackd.host.claude import doctor, install
from stackd.host.claude.host import HOST

OWN = {"hooks": [{"type": "command", "command": "say done"}]}
USUAL = {"model": "opus", "hooks": {"Stop": [OWN]}, "env": {"NAME": "Zoë"}}
FORMS = {
    "missing": None,
    "blank": b"\n",
    "empty": b"{ }",
    "two spaces": json.dumps(USUAL, indent=2, ensure_ascii=False).encode() + b"\n",
    "one line": json.dumps(USUAL, separators=(",", ":")).encode(),
    "Windows": b"\xef\xbb\xbf" + json.dumps(USUAL, indent="\t").replace("\n", "\r\n").encode(),
    "empty parts": b'{\n  "hooks": {"Stop": [\n  ]},\n  "mcpServers": {}, "n": 1.50\n}\n\n',
    "a key twice": b'{"hooks": {"Stop": []}, "hooks": {}}',
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("XDG_", "CLAUDE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def project(home):
    (home / "project").mkdir()
    return home / "project"


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return file


def everything(home):
    return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}


def problems(project):
    found = [*doctor.hooks(project), *doctor.rivals(project)]
    return " ".join(text for status, text, _ in found if status != "ok")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("for_project", [False, True])
def test_an_install_can_be_repeated_and_is_undone_byte_for_byte(home, project, form, for_project):
    where = project if for_project else None
    file = install.Place(where).settings
    if FORMS[form] is not None:
        write(file, FORMS[form])
        write(home / ".claude.json", FORMS[form])
    before = everything(home)
    HOST.install(where)
    installed = everything(home)
    assert problems(project) == ""
    assert (OWN in json.loads(file.read_bytes())["hooks"]["Stop"]) == (
        b"say" in (FORMS[form] or b"")
    )
    assert file.read_bytes().count(b"\r\n") in (0, file.read_bytes().count(b"\n"))
    HOST.install(where)
    assert everything(home) == installed
    HOST.uninstall(where)
    assert everything(home) == before


def test_what_the_user_has_changed_since_stays(home, project):
    file = home / ".claude" / "settings.json"
    HOST.install(None)
    HOST.install(project)
    changed = json.loads(file.read_text()) | {"model": "opus"}
    changed["hooks"]["Stop"][0]["hooks"].insert(0, OWN["hooks"][0])
    changed["hooks"]["PreToolUse"].append(OWN)
    write(file, changed)
    HOST.uninstall(None)
    hooks = {"PreToolUse": [OWN], "Stop": [OWN]}
    assert json.loads(file.read_text()) == {"hooks": hooks, "model": "opus"}
    assert [found.in_project for found in HOST.installs(project)] == [True]
    assert problems(project) == ""


def test_a_link_stays_a_link_and_the_mode_is_kept_in_the_folder_named(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    real, link = write(home / "dotfiles" / "claude.json", USUAL), home / "work" / "settings.json"
    real.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(real)
    HOST.install(None)
    assert link.is_symlink() and "stackd" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    assert "stackd" in json.loads((home / "work" / ".claude.json").read_text())["mcpServers"]
    assert not list(home.glob(".claude*"))


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (".claude/settings.json", b'{\n  "a": 1\n  "b": 2\n}', "line 3: it is not valid JSON"),
        (".claude/settings.json", b'{\n  "a": "\xe9"\n}', "line 2: it is not UTF-8"),
        (".claude/settings.json", b'{"hooks":\n {"Stop": {}}}', "line 2: `Stop` must be"),
        (".claude/settings.json", b"[]", "line 1: the whole must be"),
        (".claude.json", b'{\n"mcpServers": null}', "line 2: `mcpServers` must be"),
        (".claude/commands/stack.md", b"Show the call stack.", "a /stack of your own"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_nothing_changes(home, name, content, said):
    write(home / name, content)
    before = everything(home)
    with pytest.raises(UserError, match=f"{name}.*{said}"):
        HOST.install(None)
    assert everything(home) == before


def test_doctor_finds_an_old_install_hooks_that_are_off_and_other_loops(home, project):
    assert "not installed" in problems(project)
    HOST.install(None)
    file = home / ".claude" / "settings.json"
    file.write_text(file.read_text().replace("86400", "60"))
    assert "is not what this stackd would write" in problems(project)
    HOST.install(None)
    assert problems(project) == ""

    shared = {"disableAllHooks": True, "enabledPlugins": {"ralph-loop@official": True}}
    write(project / ".claude" / "settings.json", shared)
    assert "disableAllHooks" in problems(project) and "ralph-loop" in problems(project)
    write(project / ".claude" / "settings.local.json", {"disableAllHooks": False})
    assert "disableAllHooks" not in problems(project)
    write(home / ".claude.json", {"projects": {str(project): {"disabledMcpServers": ["stackd"]}}})
    assert "disabled in this project" in problems(project)


def test_a_server_of_the_users_stays_and_so_do_their_additions_to_ours(home):
    state = write(home / ".claude.json", {"mcpServers": {"stackd": {"command": "mine"}}})
    before = everything(home)
    with pytest.raises(UserError, match="another MCP server"):
        HOST.install(None)
    HOST.uninstall(None)
    assert everything(home) == before

    added = install.server() | {"env": {"A": "1"}}
    write(state, {"mcpServers": {"stackd": added | {"timeout": 1}}})
    HOST.install(None)
    assert json.loads(state.read_text())["mcpServers"]["stackd"] == added
