"""One row at a time is damaged, in each table of the schema. DAMAGE_SEED picks other rows."""

import json
import os
import random
import shutil
import sqlite3
from contextlib import closing
from functools import partial

import pytest
from click.testing import CliRunner

from stackd import paths
from stackd.cli import main
from stackd.fleet.messages import Published
from stackd.fleet.outbox import LEAVES
from stackd.host import doctor
from stackd.host.headless.follower import Record
from stackd.service import forgetting
from stackd.service.member import Member
from stackd.store import damage, history, reading, schema
from tests.support.daemon import Daemon
from tests.support.scenes import Scene
from tests.support.supervisor import Local, move_home

SEED = os.environ.get("DAMAGE_SEED", "0")
DAMAGE = {
    "cut off": """'{"id": "frames", "tit'""",
    "a list": "'[1, 2]'",
    "another object": """'{"running": 1}'""",
    "NULL": "NULL",
    "text that is not UTF-8": "CAST(x'7b22fffe227d' AS TEXT)",
    "bytes": "x'00fffe80'",
}
COMMANDS = [
    ["status"],
    ["tree", "--all"],
    ["why", "--session", "frames"],
    ["watch"],
    ["report", "--session", "frames", "--output", "-"],
    ["export"],
    ["replay"],
]
UNFINISHED = ("check", "frames", "todos")


def tables():
    with closing(sqlite3.connect(":memory:")) as sql:
        schema.migrate(sql)
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        return [name for (name,) in sql.execute(query)]


def sender(local):
    def send(kind, session, **fields):
        reply = local.send(kind, session, **fields)
        if reply.reopen:  # As a host does, here one that was given no check.
            local.send("session.opened", session, env={"STACK_AUTONOMY_LEVEL": "auto"})
        return reply.model_dump()

    return send


def fill(local):
    """Three sessions whose work is not done, each for another reason, and a row in every table."""
    scene = partial(Scene, sender(local))
    scene("old").plan("Archived")
    local.send("frames.archived", "*")
    red = scene("check", check="make test")
    red.failure = "1 failed"
    red.edit()
    red.stop(changed=["a.py"])
    planned = scene("frames")
    planned.send("user.message", text="Go on", message="m1")
    planned.plan("Read", "Write", check="make part")
    planned.do("Read")
    planned.stop()
    scene("helper", parent="frames")
    scene("todos").send("todos.updated", todos=[{"text": "Write it", "status": "pending"}])
    planned.plan("Tidy")
    local.supervisor.database.set_setting("paused", "resume")
    decision = history.History(local.sql).decisions(local.path, "check")[0]
    for leaf in LEAVES:
        payload = Published.of(decision, "id", local.path).model_dump_json()
        Member(local.supervisor).outbox.add(leaf, payload, most=9)
    damage.keep_aside(local.sql, "settings", {"key": "earlier", "value": b"\xff"})


@pytest.fixture
def store(tmp_path, monkeypatch):
    """`restore()` brings the filled store and its mirror back, with no daemon on them."""
    move_home(monkeypatch, tmp_path)
    local = Local(tmp_path.resolve() / "project")
    monkeypatch.chdir(local.project)
    fill(local)
    local.close()
    places = {paths.state_dir(): tmp_path / "state", local.project / ".opencode": tmp_path / "copy"}
    for place, copy in places.items():
        shutil.copytree(place, copy)

    def restore():
        local.close()
        history._warn_once.cache_clear()
        for place, copy in places.items():
            shutil.rmtree(place)
            shutil.copytree(copy, place)

    local.restore = restore
    yield local
    local.close()


def spoil(statement, *values):
    """Run a statement that the schema would refuse for its NULL, as a failing disk does not ask."""
    with closing(sqlite3.connect(paths.database(), isolation_level=None)) as sql:
        sql.execute("PRAGMA writable_schema = ON")
        sql.execute("UPDATE sqlite_master SET sql = replace(sql, 'NOT NULL', '')")
    with closing(sqlite3.connect(paths.database(), isolation_level=None)) as sql:
        return sql.execute(statement, values).rowcount


def contents():
    with reading.snapshot() as sql:
        return {table: list(damage.select(sql, f"SELECT * FROM {table}")) for table in tables()}


def cases(table, chance):
    """Each kind of damage to the row's longest column, and two to any other."""
    with reading.snapshot() as sql:
        columns = list(damage.select(sql, f"PRAGMA table_info({table})"))
    rows = contents()[table]
    assert rows, f"fill() must put a row in {table}"
    for kind in [*DAMAGE, None, None]:
        row = chance.choice(rows)
        names = [c["name"] for c in columns if not (c["pk"] and c["type"] == "INTEGER")]
        longest = max(names, key=lambda name: len(str(row[name])))
        yield row, longest if kind else chance.choice(names), kind or chance.choice(list(DAMAGE))


def run_commands(local):
    for command in COMMANDS:
        # A clear error is an exit status. Anything else is raised here.
        CliRunner().invoke(main, command, catch_exceptions=False)
    Record(local.path, "run", "frames").read("frames")
    assert all(status != "problem" for status, *_ in doctor._store(local.project))


def claim_done(local, session):
    """The outcomes of stops that say that the work is finished, while every check fails."""
    outcomes = []
    sender(local)("model.finished", session, follows=True)
    for number in range(2):
        words = {"turn": f"end{number}", "text": "All done.", "files": "last", "follows": True}
        reply = local.send("turn.ended", session, **words)
        while reply.order and reply.order.do == "check":
            ran = {"ref": reply.order.ref, "command": reply.order.command, "status": "failed"}
            reply = local.send("check.finished", session, **ran)
        assert reply.decisions
        outcomes += [decision.outcome for decision in reply.decisions]
    return outcomes


@pytest.mark.parametrize("table", tables())
def test_a_damaged_row_breaks_nothing_else_and_makes_nothing_done(store, table, caplog):
    sound = contents()
    for row, column, kind in list(cases(table, random.Random(f"{SEED} {table}"))):
        print(f"{table}.{column}: {kind}, in {str(row)[:200]}")
        store.restore()
        where = " AND ".join(f"{name} IS ?" for name in row)
        change = f"UPDATE OR IGNORE {table} SET {column} = {DAMAGE[kind]} WHERE {where}"
        if not spoil(change, *row.values()):
            continue  # SQLite itself keeps NULL out of some keys.
        run_commands(store)

        store.restart()
        member = Member(store.supervisor)
        store.supervisor.projects.get(store.path)
        assert sum(len(member.outbox.waiting(leaf)) for leaf in LEAVES) >= len(LEAVES) - 1
        assert not store.supervisor.paused
        member.status("one", online=True)
        now = contents()
        for name, rows in sound.items():
            # A session may have gained the flag that keeps it from being done.
            kept = repr(now[name]).replace('"damaged":true', '"damaged":false')
            assert [each for each in rows if each != row and repr(each) not in kept] == []

        for session in UNFINISHED:
            assert "done" not in claim_done(store, session)
        fresh = Scene(sender(store), "new", check="make test")
        fresh.edit()
        assert fresh.stop("All done.")["decisions"][-1]["outcome"] == "done"
        assert store.supervisor.mirrors.failures == {}
        forgetting.prune(store.supervisor)
        forgetting.forget(store.supervisor, store.path, "old")
        assert not [record.exc_text for record in caplog.records if record.exc_info]
    run_commands(store)


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("row", ["Read", "Write", "session"])
def test_work_that_leaned_on_a_damaged_row_is_not_done_until_the_user_lets_it_go(
    store, row, running
):
    """`Read` is completed and has a check to run again, and `Write` is open."""
    store.restart()
    scene = Scene(sender(store), "work", check="make test")
    scene.plan("Read", "Write", check="make part")
    scene.do("Read")
    frames = {frame.title: frame.id for frame in store.supervisor.projects.get(store.path).tree}
    table, name = ("sessions", "work") if row == "session" else ("frames", frames[row])
    store.sql.execute(f"UPDATE {table} SET body = 'precious{{' WHERE id = ?", (name,))
    store.supervisor.projects.clear() if running else store.restart()

    replies = []
    scene._send = lambda *args, **fields: (
        replies.append(sender(store)(*args, **fields)) or replies[-1]
    )
    scene.do(frames["Write"])
    assert scene.stop("All done.")["decisions"][-1]["reason"] == "record_lost"
    scene.send("user.message", text="Thanks, and is it all finished?")
    assert scene.stop("Yes, all done.")["decisions"][-1]["outcome"] != "done"
    scene.send("user.command", text="clear")
    scene.send("user.message", text="Go on")
    assert scene.stop("All done.")["decisions"][-1]["outcome"] == "done"

    said = [n["text"] for reply in replies for n in reply["notices"] if "kept aside" in n["text"]]
    assert len(said) == 1 and name in said[0]
    assert json.loads(contents()["damaged"][-1]["content"])["body"] == "precious{"
    assert [text for _, text, _ in doctor._store(store.project) if "aside" in text][1:] == said
    forgetting.forget(store.supervisor, store.path, "work")
    assert b"precious" not in paths.database().read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        "sessions SET body = '{}' WHERE id = 'check'",
        "sessions SET id = x'ff' WHERE id = 'check'",
        "sessions SET project = NULL WHERE id = 'check'",
        "projects SET path = x'ff'",
    ],
)
def test_a_run_that_goes_on_with_a_damaged_session_is_not_done(store, change):
    spoil(f"UPDATE {change}")
    store.restart()
    store.send("session.opened", "check", env={"STACK_AUTONOMY_LEVEL": "auto"}, run={"id": "r"})
    store.send("user.message", "check", text="Please finish the importer")
    assert "done" not in claim_done(store, "check")


def test_a_pause_outlasts_damage_to_the_projects_row(store):
    store.restart()
    store.send("steered", "*", action="pause")
    store.sql.execute("UPDATE projects SET meta = '{}'")
    store.restart()
    assert store.stop("todos").decisions[-1].reason == "paused"


def test_with_a_row_of_every_table_damaged_the_daemon_answers_and_commands_name_them(
    store, tmp_path
):
    for table, rows in contents().items():
        column = max(rows[0], key=lambda name: len(str(rows[0][name])) * (name != "path"))
        where = " AND ".join(f"{name} IS ?" for name in rows[-1])
        spoil(f"UPDATE {table} SET {column} = x'ff' WHERE {where}", *rows[-1].values())
    daemon = Daemon(tmp_path)
    assert daemon.stackd("export").stderr.count("recorded policy") == 1
    with daemon:
        assert len(daemon.request("GET", "/v1/sessions")) == 5
        reply = daemon.send("turn.ended", "todos", turn="t", text="All done.")
        assert reply["decisions"][0].get("outcome") != "done"
        assert any("record of session todos" in text for text in daemon.answers()["problems"])
        assert daemon.stackd("doctor", check=False).stdout.count("record of session todos") == 1
    assert "Traceback" not in daemon.log
