import shutil
import sqlite3

import pytest

from stackd import paths
from stackd.core.engine import step
from stackd.service import supervisor as module
from stackd.service.supervisor import StoreError, now_ms
from stackd.store.history import History
from tests.support.supervisor import write

STEERED = '[fleet]\nbroker = "mqtt://127.0.0.1"\nallow_control = true\n'


def titles(local):
    return {frame.title for frame in local.supervisor.projects.get(local.path).project.tree}


def test_a_second_delivery_gets_the_first_reply_and_changes_nothing(local):
    local.begin_work()
    stop = local.stop_event()
    first = local.supervisor.handle(stop)
    assert first.order.do == "continue"
    local.restart()
    before = list(local.sql.iterdump())
    assert local.supervisor.handle(stop) == first
    assert list(local.sql.iterdump()) == before


def test_a_stored_order_does_not_act_once_its_event_has_expired(local, monkeypatch):
    local.begin_work()
    stop = local.stop_event(expires=now_ms() + 60_000)
    assert local.supervisor.handle(stop).order
    monkeypatch.setattr(module, "now_ms", lambda: stop.expires + 1)
    assert local.supervisor.handle(stop).order is None


def test_a_stop_that_arrives_late_is_recorded_and_does_not_act(local):
    local.begin_work()
    assert local.stop(expires=now_ms() - 1).order is None
    *_, (event, _) = History(local.sql).events(local.path)
    assert event.type == "turn.ended" and event.late and event.at > 0


def test_asking_records_and_spends_nothing(local):
    local.begin_work()
    before = list(local.sql.iterdump())
    stop = local.stop_event()
    asked = [local.supervisor.ask(stop).order for _ in range(5)]
    local.supervisor.ask(local.event("user.message", project="/unknown", text="Hi"))
    assert list(local.sql.iterdump()) == before
    assert asked[0].do == "continue"
    assert asked == [local.supervisor.handle(stop).order] * 5


def test_a_core_exception_is_answered_and_leaves_nothing_in_memory(local, monkeypatch, caplog):
    local.begin_work()

    def half_done(project, event, rules):
        step(project, event, rules)
        raise KeyError("a bug")

    with monkeypatch.context() as patch:
        patch.setattr(module, "step", half_done)
        first, second = local.push("Lost"), local.push("Lost")
    assert "failed" in first.text and first.order is None
    assert (len(first.notices), len(second.notices)) == (1, 0)
    assert "a bug" in caplog.text
    local.push("Kept")
    assert "Kept" in titles(local) and "Lost" not in titles(local)


def test_a_listener_commits_with_the_event_or_not_at_all(local):
    local.begin_work()
    published = []
    local.supervisor.after_commit.append(lambda handled: published.append(handled.event.id))
    local.supervisor.in_transaction.append(
        lambda handled: local.sql.execute("INSERT INTO outbox VALUES (NULL, 't', 'p')")
    )
    local.push("Kept")
    local.supervisor.in_transaction.append(lambda _: local.sql.execute("DELETE FROM nowhere"))
    with pytest.raises(StoreError):
        local.push("Lost")
    assert local.count("outbox") == len(published) == 1
    assert "Kept" in titles(local) and "Lost" not in titles(local)


def test_a_listeners_own_bug_fails_no_event(local):
    local.supervisor.in_transaction.append(lambda _: 1 / 0)
    local.supervisor.after_commit.append(lambda _: 1 / 0)
    local.begin_work()
    assert local.stop().order.do == "continue"


def test_a_full_database_refuses_the_event_and_takes_it_later(local):
    local.begin_work()
    pages = local.sql.execute("PRAGMA page_count").fetchone()[0]
    local.sql.execute(f"PRAGMA max_page_count = {pages}")
    event = local.event("step.finished", tool="bash", input="ls", output="word " * 20_000)
    with pytest.raises(StoreError, match="full") as raised:
        local.supervisor.handle(event)
    assert raised.value.__cause__.sqlite_errorcode == sqlite3.SQLITE_FULL
    local.sql.execute("PRAGMA max_page_count = 1000000")
    local.supervisor.handle(event)
    assert local.supervisor.projects.get(local.path).project.sessions["s1"].total.steps == 1


def test_pausing_the_daemon_reaches_known_projects_and_later_ones(local):
    write(paths.user_policy(), STEERED)
    local.begin_work()
    local.supervisor.steer_all("pause")
    local.restart()
    local.begin_work(project="later")
    assert local.stop().order is None
    assert local.stop(project="later").order is None
    local.supervisor.steer_all("resume")
    for project in (local.path, "later", "latest"):
        local.begin_work("s2", project=project)
        assert local.stop("s2", project=project).order.do == "continue"


@pytest.mark.parametrize(("policy", "paused"), [("", False), ("broken", True)])
def test_leaving_the_fleet_ends_its_pause_for_new_projects_only(local, policy, paused):
    write(paths.user_policy(), STEERED)
    local.begin_work()
    local.supervisor.steer_all("pause")
    write(paths.user_policy(), policy)
    local.restart()
    local.begin_work(project="later")
    assert (local.stop(project="later").order is None) == paused
    assert local.stop().order is None


def test_a_project_that_is_no_path_touches_no_file(local, monkeypatch):
    monkeypatch.chdir(local.project.parent)
    write(paths.project_policy(local.project), "broken")
    local.path = local.project.name
    replies = [*local.begin_work(), local.push("Parse"), local.stop()]
    assert not [n for reply in replies for n in reply.notices if n.level == "warning"]
    assert "Parse" in titles(local)
    assert not paths.mirror_dir(local.project).exists()


def test_evicted_sessions_and_projects_come_back_as_they_were(local):
    local.begin_work()
    local.push("Parse")
    projects = local.supervisor.projects
    before = projects.get(local.path).project.sessions["s1"].model_copy(deep=True)
    for number in range(300):
        local.send("session.opened", f"other{number}")
    assert "s1" not in projects.get(local.path).sessions.loaded
    for number in range(110):
        local.send("session.opened", project=f"other{number}")
    assert local.path not in projects
    assert projects.get(local.path).project.sessions["s1"] == before
    assert "Parse" in titles(local)


def test_an_event_reads_no_whole_tree_however_many_projects_take_turns(local):
    projects = [f"project{number}" for number in range(20)]
    for project in projects:
        local.begin_work(project=project)
        for batch in range(5):
            children = [
                {"title": f"Part {batch}.{n}", "successCriteria": "Works"} for n in range(20)
            ]
            args = {"children": children}
            local.send("tool.called", project=project, name="stack_frame_plan_children", args=args)
    assert local.count("frames") > 2000
    rows = []
    local.sql.row_factory = lambda _, row: rows.append(row) or row
    for project in projects * 2:
        local.send("step.finished", project=project, tool="read")
    assert len(rows) < 10 * 2 * len(projects)


def test_the_mirror_is_current_when_a_turn_ends_even_after_a_restart(local):
    local.begin_work()
    local.push("Parse")
    local.restart()
    local.stop()
    assert "Parse" in (paths.mirror_dir(local.project) / "state.json").read_text()


def test_deleting_the_mirror_moves_the_frames_to_the_archive(local):
    local.begin_work()
    local.push("Parse")
    local.stop()
    shutil.rmtree(paths.mirror_dir(local.project))
    assert not local.send("user.message", text="Start afresh", late=True).notices
    assert "archived" in local.send("model.finished").notices[0].text
    assert not local.send("model.finished").notices
    assert "Parse" not in titles(local)
    assert any("Parse" in body for (body,) in local.sql.execute("SELECT body FROM archive"))


@pytest.mark.parametrize("obstacle", ["file", "symlink"])
def test_a_mirror_that_cannot_be_written_fails_no_event_and_is_said_once(local, obstacle):
    elsewhere, folder = local.project.parent / "elsewhere", paths.mirror_dir(local.project)
    elsewhere.mkdir()
    folder.parent.mkdir()
    folder.touch() if obstacle == "file" else folder.symlink_to(elsewhere)
    replies = [*local.begin_work(), local.push("Parse"), local.stop(), local.stop()]
    assert replies[-1].order.do == "continue"
    assert len([n for reply in replies for n in reply.notices if "mirror" in n.text]) == 1
    assert not list(elsewhere.iterdir())
    folder.unlink()
    local.stop()
    assert "Parse" in (folder / "state.json").read_text()


def test_a_deleted_project_is_still_answered_and_is_not_made_again(local):
    local.begin_work()
    local.push("Parse")
    local.stop()
    shutil.rmtree(local.project)
    local.push("Print")
    assert local.stop().decisions
    assert not local.project.exists()


def test_a_mirror_that_the_agents_command_deletes_comes_back(local):
    local.begin_work()
    local.push("Parse")
    local.stop()
    shutil.rmtree(local.project / ".opencode")
    local.send("step.finished", tool="bash", input="git clean -fdx", exit=0)
    assert "Parse" in (paths.mirror_dir(local.project) / "state.json").read_text()
    assert len(list(paths.mirror_dir(local.project).glob("frames/*.json"))) == 2
    assert "Parse" in local.stop().order.text
