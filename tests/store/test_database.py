import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stackd import paths
from stackd.errors import UserError
from stackd.service.supervisor import StoreError
from stackd.store import schema
from stackd.store.database import Database
from stackd.store.history import History


def columns(database):
    return [row[1] for row in database.execute("PRAGMA table_info(outbox)")]


def test_a_stored_version_1_database_opens_and_its_sessions_go_on(local):
    local.close()
    paths.database().unlink()
    with closing(sqlite3.connect(paths.database())) as database:
        database.executescript(Path(__file__).with_name("version_1.sql").read_text("utf-8"))
    local.restart()
    local.path, history = "example", History(local.sql)
    assert len(list(history.events("example"))) == 8
    assert [decision.action for decision in history.decisions("example", "s1")] == ["continue"]
    project = history.project("example")
    assert project.sessions["s1"].spent.continuations == 1
    assert project.is_paused(project.sessions["s2"])
    assert "1 failed" in local.send("session.opened", id="first-stop").order.text
    check = local.stop(files="c").order
    reply = local.send("check.finished", ref=check.ref, command="make test", status="passed")
    assert check.command == "make test" and "Read the tokens" in reply.order.text


def test_a_migration_runs_once_and_keeps_the_data(local, monkeypatch):
    local.begin_work()
    added = (*schema.MIGRATIONS, ["ALTER TABLE outbox ADD COLUMN tries INTEGER"])
    monkeypatch.setattr(schema, "MIGRATIONS", added)
    local.restart()
    local.restart()
    assert "tries" in columns(local.sql)
    assert local.stop().order.do == "continue"


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    path, known = tmp_path / "stackd.db", len(schema.MIGRATIONS)
    Database(path).close()
    broken = ["ALTER TABLE outbox ADD COLUMN tries INTEGER", "DROP TABLE nowhere"]
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, broken))
    with pytest.raises(UserError, match="nowhere"):
        Database(path)
    with closing(sqlite3.connect(path)) as database:
        assert "tries" not in columns(database) and schema.version(database) == known


def test_a_newer_schema_is_refused_and_left_as_it_is(tmp_path):
    path = tmp_path / "stackd.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(UserError, match="newer stackd"):
        Database(path)
    with pytest.raises(UserError, match="newer stackd"), History.open(path):
        pass
    assert path.read_bytes() == before


def test_each_corrupt_database_is_set_aside_whole(tmp_path):
    path, contents = tmp_path / "stackd.db", [b"not a database" * 99, b"nor this" * 99]
    for content in contents:
        path.write_bytes(content)
        with pytest.raises(UserError, match="Cannot read"), History.open(path):
            pass
        with closing(Database(path)) as database:
            assert database.setting("anything") is None
    assert [file.read_bytes() for file in sorted(tmp_path.glob("*.corrupt-*"))] == contents


def test_damage_found_in_use_sets_the_database_aside_too(local):
    local.begin_work()
    (page,) = local.sql.execute("SELECT rootpage FROM sqlite_master WHERE name='events'").fetchone()
    local.close()
    with paths.database().open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    local.restart()
    with pytest.raises(StoreError, match="malformed"):
        local.stop()
    assert b"Build a parser" in local.supervisor.database.set_aside.read_bytes()
    local.begin_work()
    assert local.stop().order.do == "continue"


def test_a_sync_reaches_the_drive_itself_on_macos(local):
    for pragma in ("fullfsync", "checkpoint_fullfsync"):
        assert local.sql.execute(f"PRAGMA {pragma}").fetchone() == (1,)
