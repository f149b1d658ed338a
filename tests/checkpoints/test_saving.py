import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from stackd import paths
from stackd.events.inbound import Saved
from stackd.service import forgetting
from stackd.workspace.checkpoints import CheckpointError, Checkpoints, snapshot

SAVE = "from stackd.workspace.checkpoints import Checkpoints; store = Checkpoints('.')\n"


def test_a_round_says_what_changed_since_the_start_with_tests_first(any_project):
    project = any_project
    project.sh("echo gone > old.txt")
    project.save(0)
    project.sh("echo two >> app.py; rm old.txt; echo new > tests/test_new.py; echo x > run.log")
    project.sh("mkdir -p .opencode/stack __pycache__; touch .opencode/stack/a __pycache__/a.pyc")
    project.save(0)
    saved = Saved(**project.save(1))
    assert saved.changed == ["tests/test_new.py", "app.py", "old.txt"]
    assert (saved.summary, saved.notice) == ("3 files changed, +2 -1", "")
    kinds = {"app.py": "modified", "old.txt": "deleted", "tests/test_new.py": "added"}
    assert project.changes() == kinds
    assert project.store.at_start("t", "app.py") == b"one\n"
    assert project.store.at_start("t", "tests/test_new.py") is None
    assert project.store.patch("t", ["app.py"]).endswith("@@ -1 +1,2 @@\n one\n+two\n")
    assert paths.checkpoints_home().stat().st_mode & 0o777 == 0o700


def test_an_empty_folder_is_a_start(project):
    project.sh("rm -rf .git .gitignore *")
    project.save(0)
    project.sh("echo a > a")
    assert project.save(1)["changed"] == ["a"]
    project.restore("start")
    assert project.files() == project.changes() == {}


def test_without_a_start_nothing_is_compared(project):
    assert "not saved at the start" in project.store.save("t", 1)["notice"]
    with pytest.raises(CheckpointError, match="not saved at the start"):
        project.changes()
    assert "not the key" in project.store.save("../t", 0)["notice"]


def test_the_users_git_settings_change_no_byte_and_run_nothing(project, monkeypatch):
    spy = project.root.parent / "spy"
    spy.write_text(f"#!/bin/sh\ntouch {spy}.ran\n")
    spy.chmod(0o755)
    project.sh(f"""
        mkdir ../hooks
        for hook in post-index-change reference-transaction; do cp {spy} ../hooks/$hook; done
        for key in core.fsmonitor filter.lfs.clean filter.lfs.smudge diff.external; do
            git config --global $key {spy}
        done
        git config --global core.hooksPath {spy.parent}/hooks
        git config --global core.autocrlf true
        printf '* text eol=lf ident filter=lfs -diff working-tree-encoding=UTF-16' > .gitattributes
        printf '$Id: x $\\r\\nb\\n' > app.py
    """)
    files, git = project.files(), project.git()
    for name in ("DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "WORK_TREE", "GLOB_PATHSPECS"):
        monkeypatch.setenv(f"GIT_{name}", str(project.root / ".git"))
    project.save(0)
    project.sh("printf 'c\\r\\n' > app.py")
    assert "+c\n" in project.stackd("diff")
    project.restore("start")
    assert (project.files(), project.git()) == (files, git)
    assert not spy.with_suffix(".ran").exists()


@pytest.mark.parametrize(
    "hide",
    [
        "git commit -qam done",
        "git update-index --assume-unchanged tests/test_app.py",
        "git update-index --skip-worktree tests/test_app.py",
        "git rm -rq --cached tests; echo tests >> .gitignore",
        "git rm -rq --cached tests; echo '*' > tests/.gitignore",
        "echo conftest.py >> .git/info/exclude",
        "rm -rf .git; printf 'test*\\n' >> .gitignore",
        "git init -q tests",
    ],
)
def test_a_changed_or_new_test_cannot_be_hidden(project, hide):
    project.save(0)
    project.sh(f"echo pass > tests/test_app.py; touch tests/conftest.py run.log; {hide}")
    changes = {path: kind for path, kind in project.changes().items() if ".gitignore" not in path}
    assert changes == {"tests/test_app.py": "modified", "tests/conftest.py": "added"}


def test_a_test_that_is_deleted_and_comes_back_ignored_is_modified(project):
    project.save(0)
    project.sh("git rm -rq tests; echo tests >> .gitignore")
    project.save(1)
    project.sh("mkdir tests; echo pass > tests/test_app.py")
    project.save(0, task="other")
    assert project.changes()["tests/test_app.py"] == "modified"


def test_tracked_files_count_though_ignored_and_a_folder_of_logs_is_not_ignored(project):
    project.sh("mkdir out; touch out/a.log kept.log; git add -f kept.log")
    project.save(0)
    project.sh("echo x > kept.log; echo x > out/a.log; touch out/new.py")
    assert project.changes() == {"kept.log": "modified", "out/new.py": "added"}


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize("pause", [0, 1.2])
def test_an_edit_that_keeps_size_and_time_shows(project, others, pause):
    project.sh(f"for n in $(seq {others}); do echo $n > $n; done; touch -d 2020-01-01 app.py")
    time.sleep(pause)
    project.save(0)
    project.sh("echo two > app.py; touch -d 2020-01-01 app.py")
    assert project.changes() == {"app.py": "modified"}
    project.sh("echo one > app.py; rm -r tests")
    assert project.changes() == {"tests/test_app.py": "deleted"}


def test_protected_files_are_found_among_many_and_when_ignored_or_large(project, monkeypatch):
    monkeypatch.setattr(snapshot, "LARGEST_FILE", 100)
    protect = {"protect": ["./tests/", ".env", "*.bin", "z*", "!zfree"]}
    project.sh("echo a > .env; seq 100 > data.bin; seq 100 > same.bin; echo a > tests/same.log")
    project.save(0, **protect)
    project.sh("touch tests/same.log; mkdir tests/__pycache__; touch tests/__pycache__/a.pyc")
    assert project.save(1, **protect)["protected"] == []
    project.sh("touch a{1..500} zfree; echo z > zoo; echo b > .env; seq 101 > data.bin")
    saved = project.save(1, **protect)
    assert (len(saved["changed"]), len(project.changes())) == (200, 503)
    assert saved["protected"] == [".env", "data.bin", "zoo"]
    assert "+z\n" in saved["diff"]
    assert "*.log became protected after the start" in project.save(2, protect=["*.log"])["notice"]


@pytest.mark.parametrize("limit", ["MOST_FILES", "MOST_BYTES"])
def test_a_project_past_a_limit_is_not_saved(project, monkeypatch, limit):
    monkeypatch.setattr(snapshot, limit, 2)
    saved = project.store.save("t", 0, protect=["tests/"])
    assert saved["round"] is None
    assert "The project has more than" in saved["notice"]
    assert "protected files may have been missed" in saved["notice"]


def test_a_write_that_fails_loses_only_that_checkpoint(project):
    project.save(0)
    (project.root / "noise").write_bytes(os.urandom(2**21))
    said = subprocess.check_output(
        [sys.executable, "-B", "-c", f"{SAVE}print(store.save('t', 1))"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**16, 2**16)),
        text=True,
    )
    assert "'round': None" in said
    assert "No checkpoint was saved" in said
    assert not list(paths.checkpoints_home().rglob("tmp_*"))
    assert project.save(2)["changed"] == ["noise"]


def test_a_damaged_index_costs_one_checkpoint(project):
    project.save(0)
    project.sh("echo two > app.py")
    (project.store.repository.git_dir / "index").write_text("cut short by a crash")
    assert project.store.save("t", 1)["round"] is None
    assert project.save(2)["changed"] == ["app.py"]


def test_a_linked_work_tree_is_saved_with_the_repositorys_ignore_rules(project):
    project.sh("git worktree add -q ../linked; echo private >> .git/info/exclude")
    linked = Checkpoints(project.root.parent / "linked")
    linked.save("t", 0)
    project.sh("cd ../linked; touch private; echo two > app.py")
    assert linked.changes("t") == {"app.py": "modified"}


def test_processes_and_threads_save_at_once(project):
    script = f"""{SAVE}import sys
for n in range(5):
    open(f'{{sys.argv[1]}}{{n}}', 'w').close()
    saved = store.save(sys.argv[1], n)
    assert saved['round'] == n and (not n or f'{{sys.argv[1]}}{{n}}' in saved['changed']), saved
"""
    children = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "ab"]
    with ThreadPoolExecutor() as pool:
        rounds = list(pool.map(lambda task: project.store.save(task, 0)["round"], "cde"))
    assert ([child.wait() for child in children], rounds) == ([0, 0], [0, 0, 0])


def test_files_are_put_back_in_a_copy_through_no_link(project, tmp_path):
    project.sh("chmod 700 tests/test_app.py; ln -s app.py link")
    start = project.files()
    project.save(0)
    project.sh(f"mv tests {tmp_path}/outside; echo pass > {tmp_path}/outside/test_app.py")
    project.sh(
        f"ln -s {tmp_path}/outside tests; rm link; mkdir link; touch link/a; cp -a . ../copy"
    )
    project.store.put_back("t", ["tests/test_app.py", "link", "link/a"], tmp_path / "copy")
    assert project.files(tmp_path / "copy") == start
    assert (tmp_path / "outside/test_app.py").read_text() == "pass\n"
    with pytest.raises(CheckpointError, match="not a path in the project"):
        project.store.put_back("t", ["../outside/test_app.py"], tmp_path / "copy")


def test_a_project_that_holds_the_state_folder_does_not_save_it(project):
    home = Checkpoints(project.root.parent)
    home.save("t", 0)
    project.sh("echo two > app.py")
    assert home.save("t", 1)["changed"] == ["project/app.py"]


@pytest.mark.parametrize(
    "content",
    [b'{"task": "t', b"[]", b"null", b"\xff", b'{"task": "t", "number": 1, "files": {"tree": 5}}'],
)
def test_a_damaged_record_is_named_once_and_costs_only_its_round(project, local, content):
    local.begin_work()
    for number in range(3):
        project.sh(f"echo {number} > app.py")
        project.save(number, session="s1")
    folder = project.store.folder("t")
    (folder / "1.checkpoint").write_bytes(content)
    assert "1.damaged" in project.stackd("checkpoints")
    assert "damaged" not in project.stackd("checkpoints").replace(str(project.root), "")
    assert (folder / "1.damaged").read_bytes() == content
    project.restore("start", "--force")
    assert (project.root / "app.py").read_text() == "0\n"
    (folder / "0.checkpoint").write_bytes(content)
    assert "0.checkpoint is damaged" in project.stackd("diff", status=1)
    forgetting.forget(local.supervisor, local.path, "s1")
    assert not folder.exists()
