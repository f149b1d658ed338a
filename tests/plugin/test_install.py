import json
import subprocess

import pytest
from click.testing import CliRunner

from stackd import __version__
from stackd.cli import main
from stackd.host.opencode import install, old_plugin, places
from tests.support.daemon import Daemon


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", "")
    for folder in ("home", "project/.git", "project/src"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "project/.git/HEAD").touch()
    monkeypatch.chdir(tmp_path / "project/src")
    return tmp_path / "project"


def stackd(*args):
    return CliRunner().invoke(main, args, catch_exceptions=False)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


@pytest.mark.parametrize("flags", [(), ("--project",)])
@pytest.mark.parametrize("has_config", [False, True])
def test_uninstall_leaves_everything_as_it_was(project, flags, has_config):
    folder = project / ".opencode" if flags else places.user_folder()
    if has_config:
        put(folder / "opencode.jsonc", "\ufeff{ // mine\r\n}")
        (folder / "plugins").mkdir()
    before = contents(project.parent)
    for _ in range(2):
        assert stackd("install", "--offline", *flags).exit_code == 0
    assert install.copies([folder]) == [install.Copy(folder, __version__, current=True)]
    assert before.items() <= contents(project.parent).items()
    assert "Removed" in stackd("uninstall", *flags).output
    assert contents(project.parent) == before
    assert "No plugin" in stackd("uninstall", *flags).output


def test_a_file_added_later_keeps_its_folder(project):
    stackd("install", "--offline")
    mine = places.user_folder() / "plugins/mine.ts"
    put(mine, "mine")
    stackd("uninstall")
    assert contents(places.user_folder()) == {mine.parent: False, mine: b"mine"}


@pytest.mark.parametrize("name", ["plugins/stackd.ts", "stackd-plugin/notes.txt"])
def test_someone_elses_file_is_neither_replaced_nor_removed(project, name):
    put(places.user_folder() / name, "mine")
    before = contents(project.parent)
    result = stackd("install", "--offline")
    assert result.exit_code == 1
    assert "not written by stackd" in result.output
    stackd("uninstall")
    assert contents(project.parent) == before


def test_installing_again_mends_an_old_or_damaged_copy(project):
    stackd("install", "--offline")
    sources = places.user_folder() / "stackd-plugin"
    put(sources / "manifest.json", "{")
    put(sources / "dropped.ts", "")
    assert not install.copies([places.user_folder()])[0].current
    stackd("install", "--offline")
    assert install.copies([places.user_folder()])[0].current
    assert not (sources / "dropped.ts").exists()


def test_the_written_command_needs_no_path_and_ignores_the_project(project):
    stackd("install", "--offline")
    put(project / "stackd/__init__.py", "raise SystemExit(1)")
    manifest = json.loads((places.user_folder() / "stackd-plugin/manifest.json").read_text())
    output = subprocess.check_output([*manifest["command"], "--version"], cwd=project, text=True)
    assert __version__ in output


def test_it_warns_of_a_missing_host_and_names_the_other_copy(project):
    assert "no `opencode` on your PATH" in stackd("install", "--offline", "--project").stderr
    assert "stackd uninstall --project" in stackd("uninstall").output


def test_the_old_plugin_is_found_as_a_file_and_in_the_config(project):
    stackd("install", "--offline", "--project")
    file = project / ".opencode/plugin/renamed.ts"
    put(file, "tool: { stack_frame_push: tool({}), stack_frame_pop: tool({}) }")
    entries = '"file:///x/stack.ts", "haystack", "opencode-fullstack", // "opencode-stack"\r\n'
    put(project / "opencode.jsonc", f'\ufeff{{"plugin": [{entries}]}}')
    as_file, in_config = old_plugin.find(project, [project / ".opencode"])
    assert f"Delete {file}" in as_file
    assert '"file:///x/stack.ts"' in in_config
    assert as_file in stackd("install", "--offline").stderr


def test_the_last_uninstall_stops_the_daemon(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.stackd("install", "--offline")
        daemon.stackd("install", "--offline", "--project")
        daemon.stackd("uninstall", "--project")
        assert daemon.answers()
        daemon.stackd("uninstall")
        assert not daemon.answers()


@pytest.mark.parametrize(
    "config",
    [
        '{"plugin": [["opencode-stack", {"a": [1, "]"]}], "ralph"]}',
        '{"plugin": [["fine", {"also": ["stack"]},], /* x */ "ralph", "opencode-stack@2",],}',
        '{"plugins": [{"package": "opencode-stack", "options": {}}, {"package": "ralph"}]}',
    ],
)
def test_doctor_names_a_rival_that_has_options_and_those_after_it(project, config):
    put(project / "opencode.json", config)
    found = json.loads(stackd("doctor", "--json").stdout)["findings"]
    rivals = [f"{each['text']} {each['fix']}" for each in found if each["check"] == "rivals"]
    assert len(rivals) == 2
    assert 'Remove "opencode-stack' in rivals[0]
    assert "the plugin ralph" in rivals[1]
