"""Set-ups that people really have. Each stays supervised, or `doctor` says why it is not."""

import json
import subprocess

import pytest

from stackd import paths
from stackd.host.codex import listing
from stackd.host.opencode import rehearsal
from stackd.host.scripted import bash
from tests.support.host import long
from tests.support.work import CLAIM, actions

# For each host: the variable that names its config folder, the usual one, and parts to link.
CONFIG = {
    "opencode": ("OPENCODE_CONFIG_DIR", ".config/opencode", ["plugins/"]),
    "claude": ("CLAUDE_CONFIG_DIR", ".claude", ["commands/", "settings.json"]),
    "codex": ("CODEX_HOME", ".codex", ["hooks.json", "config.toml"]),
}
SOME_PATHS = {"edit": {"*": "deny", "src/*": "allow"}}
CHECK = 'test -e made && test -n "$PYTHONPATH"'


def git(host, *args, **options):
    return host.execute("git", *args, **options).stdout


def problems(host, **options):
    findings = host.json("doctor", "--host", host.name, check=False, **options)["findings"]
    return " ".join(each["text"] for each in findings if each["status"] == "problem")


def move_into_dotfiles(host):
    """Name another config folder, which is a link, and whose parts are links into a repository."""
    variable, usual, parts = CONFIG[host.name]
    folder, dotfiles = host.root / "my config", host.new_project("dotfiles")
    if host.name == "opencode":
        rehearsal.settle(folder)
    else:
        (host.home / usual).rename(folder)
    if host.name == "claude":
        (host.home / ".claude.json").rename(folder / ".claude.json")
    for part in parts:
        if (folder / part).exists():
            (folder / part).rename(dotfiles / part)
        elif part.endswith("/"):
            (dotfiles / part).mkdir()
        else:
            (dotfiles / part).write_text("{}")
        (folder / part).symlink_to(dotfiles / part)
    (host.home / "linked").symlink_to(folder)
    host.env[variable] = str(host.home / "linked")


@pytest.mark.parametrize("version", [1, "claude", *long(2, "codex")])
def test_linked_dotfiles_a_named_folder_and_a_projects_python_path(make_host, version):
    agents = {"agent": {"coder": {"mode": "primary", "permission": SOME_PATHS}}}
    host = make_host(version, install=False, config=agents, env={"STACK_CHECK": CHECK})
    move_into_dotfiles(host)
    (host.root / "shadow").mkdir()
    for module in ("aiohttp", "sqlite3"):
        (host.root / "shadow" / f"{module}.py").write_text("raise SystemExit('shadowed')")
    host.stackd("install", "--offline")
    if host.name == "codex":
        hooks, _ = listing.ours("codex", host.project, env=host.env)
        with (host.home / "linked" / "config.toml").open("a") as config:
            for hook in hooks:
                config.write(f'\n[hooks.state."{hook.key}"]\ntrusted_hash = "{hook.hash}"\n')
    assert problems(host) == ""

    host.model.script([CLAIM, bash("touch made"), CLAIM])
    command = host.run_command("Make it")
    if host.name == "opencode":
        command = host.run_command("--agent", "coder", "Make it")
    if version == 1:
        command[1:1] = ["-m", "scripted/main"]
    host.execute(*command, env={"PYTHONPATH": str(host.root / "shadow")})
    assert actions(host.decisions()) == ["continue", "done"]
    assert host.decisions()[-1]["proof"] == "proven"
    if host.name == "opencode":
        assert git(host, "status", "--porcelain", cwd=host.root / "dotfiles") == ""


@pytest.mark.parametrize("version", [1, 2])
def test_doctor_knows_which_folders_this_opencode_reads(make_host, version):
    host = make_host(version)
    named = {"OPENCODE_CONFIG_DIR": str(host.root / "other")}
    assert ("not installed" in problems(host, env=named)) == (version == 2)


@pytest.mark.parametrize(
    ("version", "variable"), [(1, "OPENCODE_PURE"), ("claude", "CLAUDE_CODE_SAFE_MODE")]
)
def test_a_variable_that_turns_stackd_off_is_named_by_doctor_and_run(make_host, version, variable):
    host = make_host(version, env={variable: "1"})
    assert variable in problems(host)
    assert variable in host.stackd("run", "Make it", check=False).stderr


@pytest.mark.parametrize("version", [1, "claude", "codex"])
def test_git_sees_nothing_of_a_projects_install(make_host, version):
    own = {1: ".opencode/plugins", "claude": ".claude", "codex": ".codex"}[version]
    host = make_host(version, install=False)
    host.stackd("install", "--offline", "--project")
    assert git(host, "status", "--porcelain") == ""
    host.stackd("uninstall", "--project")
    assert git(host, "status", "--porcelain", "--ignored") == ""

    ignores, text = host.project / own / ".gitignore", b"\xef\xbb\xbf*.log\r\nnotes"
    ignores.parent.mkdir(parents=True)
    ignores.write_bytes(text)
    host.stackd("install", "--offline", "--project")
    (ignores.parent / "a.log").touch()
    assert git(host, "status", "--porcelain", "-uall") == f"?? {own}/.gitignore\n"
    host.stackd("uninstall", "--project")
    assert ignores.read_bytes() == text


def test_git_sees_all_of_an_install_in_codex_files_that_the_project_has(make_host):
    host = make_host("codex", install=False)
    (host.project / ".codex").mkdir()
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    (host.project / ".codex" / "hooks.json").write_text(json.dumps(own))
    assert "do not commit" in host.stackd("install", "--offline", "--project").stdout
    listed = git(host, "status", "--porcelain", "-uall").split()
    assert listed == ["??", ".codex/config.toml", "??", ".codex/hooks.json"]


def test_the_root_is_gits_though_an_empty_git_folder_lies_between(tmp_path):
    project = tmp_path.resolve() / "outer" / "empty" / "project"
    project.mkdir(parents=True)
    (project.parent / ".git").mkdir()
    assert paths.project_root(project) == project
    subprocess.run(["git", "init", "-q", project.parents[1]], check=True)
    asked = subprocess.check_output(["git", "rev-parse", "--show-toplevel"], cwd=project, text=True)
    assert str(paths.project_root(project)) == asked.strip() == str(project.parents[1])
