import json
import re

import pytest

from stackd.events.reasons import Reason
from stackd.scoring.verdict import POPS, PUSHES
from tests.support.scenes import nasty


@pytest.mark.parametrize("command", ["tree", "why", "watch"])
def test_with_nothing_recorded_it_says_what_to_do_and_makes_no_file(stackd, home, command):
    assert "stackd run" in stackd(command)
    assert list(home.parent.iterdir()) == [home]


def test_with_nothing_recorded_json_is_still_json(stackd):
    assert json.loads(stackd("tree", "--json")) == []
    assert json.loads(stackd("why", "--all", "--json")) == []
    assert json.loads(stackd("why", "--json")) is None


def test_tree_json_has_every_frame_with_its_parent_and_proof(stackd, scene):
    work = scene()
    work.plan("Parse", check="make test")
    work.plan("Print", "Ship")
    work.do("Parse", results="It parses.")
    work.start("Print")

    root, parse, printing, ship = json.loads(stackd("tree", "--json"))
    assert (root["id"], root["parent"], root["kind"]) == ("s1", None, "root")
    proof = {"status": "completed", "verified": True, "check": "make test", "results": "It parses."}
    assert parse.items() >= (proof | {"parent": "s1", "title": "Parse"}).items()
    assert (printing["active"], ship["active"], ship["status"]) == (True, False, "planned")


def test_tree_keeps_to_the_latest_session_and_those_with_work_left(stackd, scene):
    scene("left", "Left half done").plan("Parse")
    scene("chat", "An old chat").stop("Hello.")
    scene("now", "The latest").stop("Hello.")

    drawn = stackd("tree")
    assert "└─ ○ Parse" in drawn
    assert "The latest (now): Done" in drawn
    assert "An old chat" not in drawn
    assert "--all adds 1 earlier session" in drawn
    assert "An old chat" in stackd("tree", "--all")
    assert "criteria: Parse works" in stackd("tree", "--all")
    assert len(json.loads(stackd("tree", "--json"))) == 4
    assert "The latest" not in stackd("tree", "--session", "left")


def test_a_sessions_tree_includes_what_it_took_over(stackd, scene):
    scene("first").plan("Parse", "Print")
    parse = json.loads(stackd("tree", "--json"))[1]
    scene("second", "Go further").start(parse["id"])
    frames = json.loads(stackd("tree", "--json", "--session", "second"))
    assert {frame["title"] for frame in frames} == {"Go further", "Parse"}


def test_why_gives_the_cause_and_a_score_only_where_it_decided(stackd, scene):
    work = scene()
    work.plan("Parse")
    work.fail()
    work.stop()

    last = stackd("why")
    assert "Continued the agent" in last
    assert 'Open frame: "Parse"' in last
    assert "threshold" not in last and "Opened a frame" not in last
    assert "Opened a frame" in stackd("why", "--all")
    decision = json.loads(stackd("why", "--json"))
    assert (decision["reason"], decision["scores"]["failure_boundary"]) == ("open_frames", 70)


def test_why_gives_the_threshold_that_was_in_force_at_the_decision(stackd, scene, send):
    scene().fail()
    send("session.opened", "s1", env={"STACK_PUSH_THRESHOLD": "95"})
    assert "70 of 100, and autonomy.push_threshold was 70" in stackd("why")


@pytest.mark.parametrize("command", ["why --all", "watch", "tree --all", "status", "report"])
@pytest.mark.parametrize("words", ["It is done.", "Which one do you want?", "I give up.", ""])
def test_ordinary_output_has_no_score_rule_name_or_reading(stackd, scene, command, words):
    work = scene(check="make test")
    work.failure = "FAILED"
    work.fail(2)
    work.stop()
    work.failure = None
    work.edit()
    work.stop(words)
    said = stackd(*command.split(), *["--output", "-"] * (command == "report"))
    said = re.sub(r"<style>.*</style>|<[^>]*>", " ", said, flags=re.DOTALL)
    names = [name for name in (*Reason, *PUSHES, *POPS, "in_progress") if "_" in name]
    assert not re.findall("|".join([*names, "[Ss]core", "threshold", "Rule", "reads? as"]), said)


def test_why_ends_with_the_way_on(stackd, scene, home):
    scene(host="codex").stop("I give up. I cannot make this work.")
    assert stackd("why").endswith(
        f"cd {home} && stackd run --session s1 --host codex 'YOUR MESSAGE'\n"
    )


def test_a_subagents_subagent_is_shown_at_the_level_of_the_users_session(stackd, scene, send):
    scene("top")
    send("session.opened", "helper", parent="top")
    send("session.opened", "inner", parent="helper")
    assert "at the auto level" in stackd("why", "--session", "inner")


def test_why_tells_what_auto_would_have_done_from_what_was_done(stackd, scene):
    work = scene(level="suggest")
    work.plan("Parse")
    work.fail()
    work.stop()
    said = stackd("why", "--all")
    assert "Advised the agent" in said
    assert "Would continue the agent" in said
    assert "only acts at the auto level" in said


def test_why_is_about_the_latest_session_that_is_no_subagent(stackd, scene):
    scene("old").stop("Hello.")
    work = scene("new")
    work.plan("Parse")
    work.stop()
    work.stop("Which database should I use?")
    scene("helper", parent="new").edit()

    decisions = json.loads(stackd("why", "--all", "--json"))
    assert [(d["session"], d["action"]) for d in decisions] == [("new", "continue"), ("new", "ask")]
    assert json.loads(stackd("why", "--json")) == decisions[-1]
    assert json.loads(stackd("why", "--json", "--session", "old"))["outcome"] == "done"


@pytest.mark.parametrize("command", ["tree", "why", "pause", "resume", "report --output=x.html"])
def test_an_unknown_session_is_an_error_that_names_known_ones(stackd, scene, command):
    scene("ses_known")
    said = stackd(*command.split(), "--session", "ses_typo", status=1)
    assert "ses_typo" in said
    assert "ses_known" in said


@pytest.mark.parametrize("command", ["tree --all", "tree --json", "why --all", "watch"])
def test_escapes_and_markup_stay_text(stackd, send, command):
    nasty(send)
    said = stackd(*command.split())
    assert "<script>" in said
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", said)


def test_a_time_beyond_the_calendar_does_no_harm(stackd, scene):
    scene(at=2**53 - 10_000).stop("Hello.")
    for command in ("why", "watch", "report --output -"):
        assert "Done" in stackd(*command.split())
