import os
import time

from stackd import paths
from stackd.service import forgetting
from stackd.workspace.checkpoints import Checkpoints, pruning
from tests.support.daemon import Daemon


def contents(store):
    return store.repository.run("cat-file", "--batch", "--batch-all-objects")


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


def two_tasks(project):
    for task, word in (("old", "aardvark"), ("t", "zebra")):
        project.sh(f"echo {word} > app.py")
        project.save(0, task=task, session=f"s-{task}")


def test_forget_deletes_a_sessions_checkpoints_and_then_the_projects(project):
    two_tasks(project)
    with Daemon(project.root.parent) as daemon:
        daemon.send("session.opened", "s-old")
        assert b"aardvark" in contents(project.store)
        daemon.stackd("forget", "--session", "s-old", "--yes")
        assert b"aardvark" not in contents(project.store)
        assert project.store.at_start("t", "app.py") == b"zebra\n"
        daemon.stackd("forget", "--yes")
    assert not paths.checkpoints_dir(project.root).exists()
    project.save(0)


def test_old_tasks_go_with_the_events_and_their_contents_a_day_later(project, local):
    two_tasks(project)
    old, store = project.store.folder("old"), paths.checkpoints_dir(project.root)
    age(old, 31)
    forgetting.prune(local.supervisor)
    assert not old.exists()
    age(store / "untidy", 2)
    project.save(0, task="new")
    assert b"aardvark" not in contents(project.store)
    assert project.changes() == {}
    for task in ("t", "new"):
        age(project.store.folder(task), 31)
    forgetting.prune(local.supervisor)
    assert not store.exists()


def test_past_the_cap_the_oldest_task_of_any_project_goes_but_none_of_today(project, monkeypatch):
    monkeypatch.setattr(pruning, "CAP", 4 * 2**20)
    project.sh("mkdir ../other; head -c 1500000 /dev/urandom > ../other/noise")
    other = Checkpoints(project.root.parent / "other")
    other.save("old", 0)
    old = other.folder("old")
    age(old, 2)
    project.save(0)
    noise = "head -c 1500000 /dev/urandom > noise"
    for number in (1, 2):
        assert old.exists()
        project.sh(noise)
        project.save(number)
    assert not old.exists()
    second = project.files()
    project.sh(noise)
    saved = project.store.save("t", 3)
    assert saved["round"] is None
    assert "fill their 4 MB" in saved["notice"]
    assert sum(file.stat().st_size for file in paths.checkpoints_home().rglob("*")) < pruning.CAP
    project.restore("2")
    assert project.files() == second
