from stackd import paths
from stackd.config import models
from stackd.core.engine import step
from stackd.session.project import Project
from stackd.session.rules import Rules
from stackd.store.history import History
from tests.support.supervisor import write


def test_with_no_database_the_history_is_empty_and_nothing_is_made(tmp_path):
    with History.open(tmp_path / "state" / "stackd.db") as history:
        assert history.projects() == history.sessions() == list(history.events("/p")) == []
        assert len(history.project("/p").tree) == 0
    assert list(tmp_path.iterdir()) == []


def test_reading_with_the_daemon_down_leaves_the_folder_as_it_is(local):
    local.begin_work()
    decisions = local.stop().decisions
    local.close()
    before = {file: file.read_bytes() for file in paths.state_dir().iterdir()}
    with History.open() as history:
        assert history.projects() == [local.path]
        assert history.decisions(local.path, "s1") == decisions != []
    assert {file: file.read_bytes() for file in paths.state_dir().iterdir()} == before


def test_sessions_come_latest_first_and_events_with_their_subagents(local):
    local.send("session.opened", "first")
    local.send("session.opened", "second")
    local.send("session.opened", "elsewhere", project="other")
    local.send("session.opened", "child", parent="first")
    local.send("model.finished", "child", tokens=5)
    local.send("steered", "*", action="pause")
    with History.open() as history:
        listed = [(row.id, row.parent) for row in history.sessions(local.path)]
        assert listed == [("child", "first"), ("second", None), ("first", None)]
        assert [row.id for row in history.sessions(limit=2)] == ["child", "elsewhere"]
        told = [event.session for event, _ in history.events(local.path, "first")]
        assert told == ["first", "child", "child", "*"]


def test_the_recorded_events_and_policies_give_the_stored_state_again(local):
    local.begin_work()
    local.push("Parse")
    local.send("step.finished", tool="bash", input="make", output="é\x00", exit=0, files="a")
    local.stop()
    write(paths.user_policy(), "[limits]\ncontinuations = 1\n")
    assert local.stop().decisions[-1].outcome == "limit"
    replayed, decisions = Project(local.path), []
    with History.open() as history:
        for event, policy in history.events(local.path):
            decisions += step(replayed, event, Rules(policy, models.reader(policy)[0])).decisions
        stored = history.project(local.path)
        assert history.policy(local.path).limits.continuations == 1
        assert history.decisions(local.path, "s1") == decisions
        assert stored.tree.frames == replayed.tree.frames
        assert dict(stored.sessions) == replayed.sessions
        assert dict(stored.shelf) == replayed.shelf


def test_the_shelf_behaves_as_a_mapping_before_and_after_saving(local):
    local.send("session.opened")
    stored = local.supervisor.projects.get(local.path)
    shelf = stored.project.shelf
    shelf.clear()
    shelf.update({"s1/a": "1", "s1/b": ""})
    stored.save(0)
    del shelf["s1/a"]
    shelf["s1/c"] = "3"
    assert dict(shelf) == {"s1/b": "", "s1/c": "3"} and "s1/a" not in shelf
    stored.save(0)
    assert dict(History(local.sql).project(local.path).shelf) == {"s1/b": "", "s1/c": "3"}
