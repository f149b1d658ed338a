"""What stackd 0.1 (commit 6e66755) wrote opens whole, and its sessions go on.

`version_1/` holds a dump of its database, its mirror, its export with the decisions that its
replay gave, and policies whose cases passed. Each session is named for how it was left.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from stackd import paths
from stackd.cli import main
from stackd.session.state import Session, Usage
from stackd.store.history import History
from tests.support.scenes import Scene
from tests.support.supervisor import Local, move_home, write

OLD = Path(__file__).with_name("version_1")
SAME = ("session", "step", "action", "reason", "applied", "outcome")


def stackd(*args):
    result = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def gist(decisions):
    return [tuple(decision[key] for key in SAME) for decision in decisions]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    move_home(monkeypatch, tmp_path / "home")
    project = tmp_path.resolve() / "project"
    write(paths.mirror_dir(project) / "state.json", (OLD / "state.json").read_text())
    write(paths.user_policy(), (OLD / "policy.toml").read_text())
    paths.state_dir().mkdir(parents=True)
    with closing(sqlite3.connect(paths.database())) as database, database:
        database.executescript((OLD / "stackd.sql").read_text())
        database.execute("UPDATE projects SET path = ?", [str(project)])
    monkeypatch.chdir(project)
    return project


@pytest.fixture
def resume(project):
    local = Local(project)

    def resume(name):
        scene = Scene.__new__(Scene)
        scene._send = lambda *args, **fields: local.send(*args, **fields).model_dump()
        scene.name, scene.now, scene.files, scene.failure = name, 1_900_000_000_000, "old", None
        scene.tests = None
        scene.send("session.opened", can=["baseline"])
        return scene

    resume.local = local
    yield resume
    local.close()


def test_it_is_read_before_any_daemon_has_migrated_it():
    old = [json.loads(line) for line in (OLD / "decisions.jsonl").read_text().splitlines()]
    with History.open() as history:
        names = [row.id for row in history.sessions()]
    for name in names:
        stored = json.loads(stackd("why", "--all", "--json", "--session", name))
        assert gist(stored) == gist(d for d in old if d["session"] == name)
        assert name in stackd("why", "--session", name)
    frames = {frame["title"]: frame for frame in json.loads(stackd("tree", "--json"))}
    assert frames["Parser"]["verified"] and not frames["Store"]["verified"]
    assert stackd("export").count('"session"') == (OLD / "export.jsonl").read_text().count(
        '"session"'
    )
    stackd("report", "--session", "asked", "--output", "report.html")


def test_a_session_that_waits_for_an_answer_goes_on_to_done(resume, project):
    scene = resume("asked")
    scene.send("user.message", text="SQLite", files=scene.files)
    scene.failure = "FAILED test_store"
    assert "FAILED test_store" in scene.stop("Done.")["order"]["text"]
    scene.failure = None
    scene.edit()
    scene.frame("pop", status="completed", results="It is stored.")
    (decision,) = scene.stop("Done.")["decisions"]
    assert (decision["outcome"], decision["proof"]) == ("done", "unbroken")
    mirrored = json.loads((paths.mirror_dir(project) / "state.json").read_text())["frames"]
    assert mirrored.keys() >= json.loads((OLD / "state.json").read_text())["frames"].keys()
    assert mirrored["asked"]["status"] == "completed"


@pytest.mark.parametrize("name", ["stuck", "forgot", "halted", "checking"])
def test_an_unfinished_task_still_has_its_check(resume, name):
    scene = resume(name)
    scene.failure = "FAILED test_parse"
    scene.send("user.message", text="go on", files=scene.files)
    assert "FAILED test_parse" in scene.stop("Done.")["order"]["text"]


def test_a_finished_task_has_let_go_of_its_check(resume):
    scene = resume("done")
    scene.failure = "FAILED test_parse"
    scene.send("user.message", text="What does it parse?", files=scene.files)
    assert scene.stop("Dates.")["decisions"][0]["outcome"] == "done"


def test_a_check_that_was_running_is_answered(resume):
    answer = {"ref": "last-stop", "command": "make test", "status": "passed"}
    reply = resume.local.send("check.finished", "checking", **answer)
    reply = resume.local.send("check.finished", "checking", **answer) if reply.order else reply
    assert reply.decisions[0].outcome == "done"


def test_an_old_message_can_be_undone(resume):
    scene = resume("asked")
    scene.send("turn.undone", message="m2")
    scene.send("user.message", text="go on", files=scene.files)
    assert "Store" in scene.stop("Done.")["order"]["text"]


def test_its_export_gives_the_same_decisions_but_for_the_false_done():
    old = [json.loads(line) for line in (OLD / "decisions.jsonl").read_text().splitlines()]
    new = [
        json.loads(line) for line in stackd("replay", "--json", OLD / "export.jsonl").splitlines()
    ]
    differing = [(a, b) for a, b in zip(gist(old), gist(new), strict=True) if a != b]
    assert [(a[0], a[3], b[3]) for a, b in differing] == [("forgot", "done", "check_failed")]


@pytest.mark.parametrize("name", ["policy", "checks"])
def test_its_policies_pass_their_cases(tmp_path, name):
    for file in OLD.glob("*.toml"):
        shutil.copy(file, tmp_path)
    assert " 0 failed" in stackd("policy", "test", tmp_path / f"{name}.toml")


def test_usage_that_was_not_yet_on_a_frame_is_kept():
    with closing(sqlite3.connect(paths.database())) as database:
        stored = json.loads(database.execute("SELECT * FROM sessions").fetchone()[-1])
    stored["unbooked"] = {"steps": 3, "tokens": 700, "cost": 0.5}
    session = Session.model_validate_json(json.dumps(stored))
    assert session.pending_usage == Usage(3, 700, 0.5)
    assert Session.model_validate_json(session.model_dump_json()) == session
