import json
import shutil

from tests.support.daemon import Daemon, wait_for

SECRET = "hunter2-9Zk"
OLD = {
    "root": {"sessionID": "root", "status": "in_progress", "title": "Old goal"},
    "plan-1": {
        "sessionID": "plan-1",
        "parentSessionID": "root",
        "status": "planned",
        "title": "Old plan",
        "decisions": [f"Connect with PGPASSWORD={SECRET}"],
    },
}


def test_old_state_is_taken_over_mirrored_and_archived_across_a_restart(tmp_path):
    daemon = Daemon(tmp_path, env={"XDG_RUNTIME_DIR": None}, policy='autonomy.level = "auto"')
    folder = daemon.project / ".opencode/stack"
    folder.mkdir(parents=True)
    (folder / "state.json").write_text(json.dumps({"version": 1, "frames": OLD}))

    def state():
        return json.loads((folder / "state.json").read_bytes())

    with daemon:
        replies = [daemon.send("session.opened"), daemon.send("user.message", text="Hello")]
        assert json.dumps(replies).count("took over 2 frames") == 1
        assert "order" not in daemon.send("turn.ended", turn="t1", text="Hello.")
        assert SECRET not in json.dumps(state())
        daemon.call("stack_frame_activate", sessionID="plan-1")
        wait_for(lambda: state()["activeFrameID"] == "plan-1")
        assert state()["frames"]["plan-1"]["status"] == "in_progress"
    shutil.rmtree(folder)
    with daemon:
        daemon.send("user.message", text="Start again")
        assert "Old plan" not in daemon.call("stack_tree")
        assert not folder.exists()
        daemon.call("stack_frame_push", title="New work", successCriteria="It works")
        daemon.send("turn.ended", turn="t2", text="Started.")
        assert [frame["title"] for frame in state()["frames"].values()][1:] == ["New work"]


def test_forgetting_a_project_deletes_its_backups_and_no_others(tmp_path):
    with Daemon(tmp_path) as daemon:
        namesake = daemon.project.parent / "elsewhere" / daemon.project.name
        for project in (daemon.project, namesake):
            (project / ".opencode/stack").mkdir(parents=True)
            (project / ".opencode/stack/state.json").write_text(json.dumps({"frames": OLD}))
            opened = daemon.send("session.opened", project=str(project))
        daemon.stackd("forget", "--session", "s1", "--yes")
        assert len(list((daemon.state / "backups").iterdir())) == 2
        daemon.stackd("forget", "--yes")
        [kept] = (daemon.state / "backups").iterdir()
        assert str(kept) in json.dumps(opened)
