"""What `install` and `uninstall` do to Codex's two files. Codex itself is not started."""

import json
import tomllib

import pytest

from stackd.errors import UserError
from stackd.host.codex import toml_text, wiring
from stackd.host.codex.host import HOST

MINE = {"hooks": [{"type": "command", "command": "echo é"}]}
CONFIG = """\
# Mine.
model = "m"  # The best.

[mcp_servers.other]
command = "other"
# The end.
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    (tmp_path / "elsewhere").mkdir()
    return tmp_path / "elsewhere"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(
    ("config", "hooks"),
    [
        (None, None),
        ("", ""),
        (CONFIG, json.dumps({"hooks": {"Stop": [MINE]}}, indent="\t", ensure_ascii=False)),
        ("\ufeff" + CONFIG.replace("\n", "\r\n"), '{\r\n "hooks": {"Stop": [ ]}\r\n}\r\n'),
        ('model = "m" # No line break', '{"description":"Mine","hooks":{}}'),
        ('mcp_servers.other.command = "x"\n\n\n', "{}"),
        ('mcp_servers = {other = {command = "x"}} # Mine.\n', None),
        ('otel = {\n  exporter = "none",\n}\n', None),
    ],
)
def test_install_can_be_run_twice_and_is_undone_byte_for_byte(folder, config, hooks):
    for name, text in (("config.toml", config), ("hooks.json", hooks)):
        if text is not None:
            (folder / name).write_bytes(text.encode())
    before = contents(folder)

    assert "Hooks need review" in "".join(HOST.install(None))
    once = contents(folder)
    HOST.install(None)

    assert contents(folder) == once
    installed = toml_text.load(once["config.toml"].decode("utf-8-sig"))
    assert installed["mcp_servers"]["stackd"] == wiring.server()
    events = json.loads(once["hooks.json"])["hooks"]
    assert {event: groups[-1] for event, groups in events.items()} == wiring.groups("user")
    HOST.uninstall(None)
    assert contents(folder) == before
    assert HOST.uninstall(None) == [f"stackd is not in {folder}"]


def test_a_header_inside_a_string_is_not_taken_for_ours(folder):
    config, text = folder / "config.toml", 'note = """\n[mcp_servers.stackd]\nx = 1\n"""\n'
    config.write_text(text)
    HOST.install(None)
    HOST.uninstall(None)
    assert tomllib.loads(config.read_text()) == tomllib.loads(text)


def test_links_modes_and_later_edits_stay(folder, tmp_path):
    for name, text in (("config.toml", CONFIG), ("hooks.json", "{}\n")):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o640)
        (folder / name).symlink_to(tmp_path / name)
    HOST.install(None)
    later = "\n# For the window.\n[tui]\nanimations = false\n"
    with (folder / "config.toml").open("a") as config:
        config.write(later)
    HOST.uninstall(None)

    assert (tmp_path / "config.toml").read_text() == CONFIG + later
    for file in folder.iterdir():
        assert file.is_symlink() and file.stat().st_mode & 0o777 == 0o640


def test_a_projects_install_leaves_nothing_behind(folder, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    HOST.install(project)
    assert HOST.installs(project) == [(project / ".codex", True)]
    (folder / "config.toml").write_text(
        f'{CONFIG}\n[hooks.state]\n\n[hooks.state."{project}/.codex/hooks.json:stop:0:0"]\n'
        'trusted_hash = "sha256:1"\n'
    )
    HOST.uninstall(project)
    assert not list(project.iterdir())
    assert contents(folder) == {"config.toml": CONFIG.encode()}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("config.toml", b'model = "m"\nmodel_provider = \n', "config.toml, line 2: .* TOML"),
        ("config.toml", b"\n\n# caf\xe9\n", "line 3: it is not UTF-8"),
        ("config.toml", b"mcp_servers = 1\n", "`mcp_servers` is not in a form"),
        ("config.toml", b'[mcp_servers.stackd]\ncommand = "x"\n', "another MCP server"),
        ("hooks.json", b'{\n"hooks": {,}}', "hooks.json, line 2: .* JSON"),
        ("hooks.json", b'{"hooks": {\n"Stop": 1}}', "line 2: `Stop` must be"),
        ("hooks.json", b"\xef\xbb\xbf{}", "byte order mark"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(folder, name, data, cause):
    (folder / name).write_bytes(data)
    with pytest.raises(UserError, match=cause):
        HOST.install(None)
    assert contents(folder) == {name: data}


def test_approvals_follow_the_users_hooks_in_a_linked_folder(folder, tmp_path, monkeypatch):
    monkeypatch.delenv("CODEX_HOME")
    (tmp_path / ".codex").symlink_to(folder)
    HOST.install(None)
    hooks = json.loads((folder / "hooks.json").read_text())
    hooks["hooks"]["Stop"].append(MINE)
    (folder / "hooks.json").write_text(json.dumps(hooks))
    key = f"{tmp_path}/.codex/hooks.json:stop"
    with (folder / "config.toml").open("a") as config:
        for group in (0, 1):
            config.write(f'\n[hooks.state."{key}:{group}:0"]\ntrusted_hash = "{group}"\n')
    HOST.uninstall(None)
    state = tomllib.loads((folder / "config.toml").read_text())["hooks"]["state"]
    assert state == {f"{key}:0:0": {"trusted_hash": "1"}}
