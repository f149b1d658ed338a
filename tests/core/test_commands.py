"""`/stack`."""

import pytest

from tests.support.core import Agent, red, working


@pytest.mark.parametrize(
    ("words", "task", "checks"),
    [
        ('fix the parser --check "pytest -q"', "fix the parser", ["pytest -q"]),
        ("fix it --check ruff format --check .", "fix it", ["ruff format --check ."]),
        ("--check='make' --check `make lint` tidy up", "tidy up", ["make", "make lint"]),
        ("--check make", "Make `make` pass.", ["make"]),
        ("pause the job when idle", "pause the job when idle", []),
    ],
)
def test_a_goal_is_passed_on_and_its_checks_bind_at_once(words, task, checks):
    agent = Agent(level=None)
    assert agent.send("user.command", text=words).order.text == task
    agent.user(task).stop("Done.")
    assert agent.ran == checks and agent.last.applied


def test_subcommands_take_effect_without_the_model():
    agent = working()
    for words, continued in (("Pause", 0), ("resume", 1), ("level suggest", 0), ("auto", 1)):
        assert agent.send("user.command", text=words).order is None
        assert bool(agent.user("continue").stop()) == continued
    assert "Last decision: 1 todo still open" in agent.send("user.command", text="").text


@pytest.mark.parametrize("words", ["fix it --check", "x --check curl -u me:[REDACTED] localhost"])
def test_a_bad_goal_sets_nothing(words):
    agent = Agent()
    assert agent.send("user.command", text=words).order is None
    assert agent.state.task.given == []


@pytest.mark.parametrize(
    ("typed", "meant"), [("stauts", "status"), ("Pasue", "pause"), ("atuo", "auto")]
)
def test_a_misspelt_subcommand_is_no_task(typed, meant):
    agent = red()
    reply = agent.send("user.command", text=typed)
    assert reply.order is None and f"Did you mean {meant}?" in reply.text
    assert "FAILED" in agent.stop("Done.")


@pytest.mark.parametrize(
    "words",
    [
        "Explain why --check touch oops is slow",
        'Explain why --check "touch oops" is slow',
        "Add a --check flag to the command line",
        "Document --check usage",
        "Find out whether ruff format --check make changes to files",
        "Rename --check to --verify",
        "Erkläre warum --check touch oops langsam ist",
        "Sometimes --check make test hangs, so look into that.",
    ],
)
def test_prose_about_the_flag_runs_nothing_and_changes_nothing(words):
    agent = red()
    reply = agent.send("user.command", text=words)
    assert reply.order is None and "in quotes" in reply.text
    assert agent.state.task.given == ["make test"]


def test_the_flag_in_backticks_is_part_of_the_task():
    words = 'Speed up `ruff format --check .` and "black --check src"'
    agent = Agent()
    assert agent.send("user.command", text=f"{words} --check ./bench.sh").order.text == words
    assert agent.state.task.given == ["./bench.sh"]
