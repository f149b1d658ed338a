from pathlib import Path

import pytest

from stackd import paths
from stackd.assets import ASSETS
from stackd.lab.cases.runner import matches

CHAT = 'events = [{ user = "Hi" }, { stop = "Hello." }]'


def outcome(stackd, case, policy="", status=0):
    Path("p.toml").write_text(policy)
    Path("p.cases.toml").write_text(f'[[case]]\nname = "One"\n{case}\n')
    return stackd("policy", "test", "p.toml", status=status)


@pytest.mark.parametrize("name", ["default", "cautious", "unattended"])
def test_shipped_policies_pass_their_cases_and_no_others(stackd, name):
    assert "0 failed" in stackd("policy", "test", ASSETS / "policies" / f"{name}.toml")
    other = "cautious" if name == "default" else "default"
    Path("p.toml").write_text((ASSETS / "policies" / f"{other}.toml").read_text())
    Path("p.cases.toml").write_text((ASSETS / "policies" / f"{name}.cases.toml").read_text())
    assert "FAIL" in stackd("policy", "test", "p.cases.toml", status=1)


def test_the_default_cases_still_pass_once_the_user_turns_on_auto(stackd):
    stackd("policy", "init", "default")
    paths.user_policy().write_text('[autonomy]\nlevel = "auto"\n')
    assert "0 failed" in stackd("policy", "test")


def test_with_no_file_the_users_policy_is_tested_and_a_new_check_breaks_nothing(stackd):
    assert "no cases yet" in stackd("policy", "test", status=1)
    stackd("policy", "init", "cautious")
    with paths.user_policy().open("a") as file:
        file.write('[checks]\ncommands = ["pytest"]\n')
    assert "4 cases passed" in stackd("policy", "test")


def test_a_failure_shows_what_was_decided(stackd):
    shown = outcome(stackd, f'{CHAT}\nexpect = ["Continue"]', status=1)
    assert "expected: continue" in shown
    assert "stop done advice" in shown


def test_a_result_for_a_check_that_is_not_due_fails(stackd):
    case = 'events = [{ user = "Hi" }, { check = "failed" }]\nexpect = []'
    assert "no check is due" in outcome(stackd, case, status=1)


def test_a_frames_check_is_permitted_and_pops_it(stackd):
    case = """
events = [
  { user = "Add a parser" },
  { call = "stack_frame_push", args = { title = "Lexer", successCriteria = "Ok", check = "make" } },
  { edit = "lexer.c" },
  { stop = "The lexer is in." },
]
expect = ["pop goal_completion applied", "..."]"""
    assert "1 case passed" in outcome(stackd, case, 'autonomy.level = "auto"')


def test_a_recorded_session_is_judged_by_the_policy_under_test(stackd, live):
    live.begin_work()
    for n in range(4):
        live.send("turn.ended", turn=str(n), text="I looked.")
    Path("early.jsonl").write_text(stackd("export"))
    case = 'replay = "early.jsonl"\nexpect = ["...", "continue"]'
    assert "stop stalled" in outcome(stackd, case, status=1)
    assert "1 case passed" in outcome(stackd, case, "limits.stalls = 5")


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (CHAT, "case 1 One: expect: Field required"),
        (f'{CHAT}\nexpect = ["contine"]', "ACTION is one of"),
        ("expect = []", "either events or replay"),
        ('events = [{ usr = "Hi" }]\nexpect = []', "events.0.usr"),
        ('events = [{ user = "Hi", run = "ls" }]\nexpect = []', "exactly one of"),
        ('events = [{ user = "Hi", exit = 1 }]\nexpect = []', "exit does not go with user"),
        ('events = [{ event = "nope" }]\nexpect = []', "'nope'"),
        (
            "events = [{ times = 999, events = [{ minutes = 1, times = 999 }] }]\nexpect = []",
            "10,000",
        ),
        ("expect = [oops]", "line 3"),
        (f"{CHAT}\nexpect = []\n[[cases]]", "only cases"),
    ],
)
def test_a_mistake_in_a_case_is_explained(stackd, case, message):
    assert message in outcome(stackd, case, status=1)


@pytest.mark.parametrize(
    ("expected", "fits"),
    [
        (["continue", "stop stalled"], True),
        (["continue applied", "...", "stop", "..."], True),
        (["...", "stop"], True),
        (["continue"], False),
        (["continue advice", "stop"], False),
        (["...", "continue"], False),
        (["ask", "..."], False),
        ([], False),
    ],
)
def test_expectations_cover_every_decision_in_order(expected, fits):
    assert matches(expected, ["continue open_todos applied", "stop stalled advice"]) is fits


def test_a_cases_file_is_known_with_its_extension_in_capitals(stackd):
    Path("mine.toml").write_text("")
    case = '[[case]]\nname = "Chat"\nevents = [{ stop = "Hi." }]\nexpect = ["stop done"]\n'
    Path("mine.cases.TOML").write_text(case)
    assert "1 case passed" in stackd("policy", "test", "mine.cases.TOML")
