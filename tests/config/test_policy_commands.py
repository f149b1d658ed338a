import json
import os
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner

from stackd import paths
from stackd.cli import main
from stackd.config import layers

OWN = 'autonomy.level = "auto"\nchecks.commands = ["make \\u001b[2J \u202e tset"]\n'


def stackd(*args, **env):
    return CliRunner().invoke(main, args, env=env, catch_exceptions=False)


def test_show_gives_the_policy_in_force_and_names_what_it_ignores(project):
    paths.user_policy().write_text("limits.cost = 3\nautonomy.pop_threshold = 60")
    paths.project_policy(project).write_text(OWN)
    env = {"STACK_POP_THRESHOLD": "90", "STACK_PUSH_THRESHOLD": "high"}
    result = stackd("policy", "show", "--json", **env)
    shown = json.loads(result.stdout)
    assert (shown["limits"]["cost"], shown["autonomy"]["pop_threshold"]) == (3, 90)
    assert (shown["autonomy"]["level"], shown["checks"]["commands"]) == ("suggest", [])
    assert "run stackd trust" in result.stderr
    assert "STACK_PUSH_THRESHOLD" in result.stderr
    assert tomllib.loads(stackd("policy", "show", **env).stdout) == shown


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ("limits.cost = 3", 0, "sets 1 key"),
        ("limits.coast = 3", 1, "limits.cost"),
        ("models.last_words = 'absent.json'", 1, "absent.json: there is no such file"),
    ],
)
def test_check(project, text, status, said):
    (project / "mine.toml").write_text(text)
    result = stackd("policy", "check", "mine.toml")
    assert result.exit_code == status
    assert said in result.output
    assert "mine.toml" in result.output


@pytest.mark.parametrize("preset", ["default", "cautious", "unattended"])
def test_init_copies_a_preset_with_its_cases_and_never_overwrites(project, preset):
    assert stackd("policy", "init", preset).exit_code == 0
    assert (layers.load(None).policy.autonomy.level == "auto") == (preset != "default")
    assert stackd("policy", "test", str(paths.user_policy())).exit_code == 0
    paths.user_policy().write_text("# mine")
    assert stackd("policy", "init", preset).exit_code == 1
    assert paths.user_policy().read_text() == "# mine"


def test_init_for_a_project_leaves_out_what_a_project_may_not_set(project):
    cases = project / ".opencode/stack.cases.toml"
    cases.write_text("# mine")
    assert "stackd trust" in stackd("policy", "init", "--project").stdout
    tables = set(tomllib.loads(paths.project_policy(project).read_text()))
    assert set(json.loads(stackd("policy", "schema").stdout)["properties"]) - tables == {
        "store",
        "fleet",
    }
    assert cases.read_text() == "# mine"


def test_trust_needs_a_terminal_or_yes_and_shows_the_file_harmlessly(project):
    assert "policy init --project" in stackd("trust", "--yes").stderr
    paths.project_policy(project).write_text(OWN)
    assert "--yes" in stackd("trust").stderr
    assert layers.load(project).warnings
    shown = stackd("trust", "--yes").stdout
    assert 'It runs: "make \\u001b[2J \ufffd tset"' in shown
    assert not {"\x1b", "\u202e"} & set(shown)
    assert layers.load(project).policy.autonomy.level == "auto"


@pytest.mark.parametrize(("answer", "level"), [(b"\n", "suggest"), (b"y\n", "auto")])
def test_trust_asks_in_a_terminal(project, answer, level):
    paths.project_policy(project).write_text(OWN)
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "stackd", "trust"]
    result = subprocess.run(command, stdin=terminal, capture_output=True, check=False)
    os.close(keyboard)
    os.close(terminal)
    assert b"Trust this file?" in result.stdout
    assert layers.load(project).policy.autonomy.level == level
