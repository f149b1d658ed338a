import json
import os
import pty
import signal
import subprocess
import time

import pytest

from stackd.events.inbound import Saved
from stackd.workspace.checkpoints import snapshot
from tests.support.daemon import STACKD

WORK_IN_PROGRESS = """
    echo stashed >> app.py; git stash -q
    echo staged >> app.py; echo staged > staged.txt; git add -A
    echo unstaged >> app.py; echo untracked > notes.txt; echo secret > .env
"""
VIEWS = "git rev-parse HEAD; git ls-files -s; git stash list; git log --all --format=%H"


def test_a_run_a_restore_and_its_undo_leave_the_files_right_and_git_as_it_was(project):
    project.sh(WORK_IN_PROGRESS)
    start, git, views = project.files(), project.git(), project.sh(VIEWS)
    project.save(0)
    assert project.files() == start
    project.sh("echo agent > app.py; rm notes.txt staged.txt; mkdir -p a/b; echo new > a/b/c")
    project.save(1)
    project.sh("echo mine > later.txt")
    end = project.files()
    assert project.git() == git
    assert "wrote 3 files and deleted 2" in project.restore("start")
    assert (project.files(), project.git()) == (start, git)
    assert "already" in project.restore("start")
    project.restore("before-restore")
    assert (project.files(), project.git(), project.sh(VIEWS)) == (end, git, views)
    project.restore("before-restore")
    assert project.files() == start


def kill_halfway(project, which):
    """Kill a real restore between its first file and its last."""
    first, last = project.root / "many/000", project.root / "many/599"
    before = first.read_bytes()
    with subprocess.Popen([*STACKD, "restore", which, "--yes"]) as child:
        while first.read_bytes() == before:
            assert child.poll() is None
            time.sleep(0.001)
        child.send_signal(signal.SIGKILL)
    assert last.read_bytes() == before


def test_a_kill_during_a_restore_loses_nothing(project):
    fill = "mkdir -p many; for n in {000..599}; do echo %s > many/$n; done"
    project.sh(WORK_IN_PROGRESS + fill % "old")
    start, git = project.files(), project.git()
    project.save(0)
    project.sh(fill % "new" + "; echo unsaved > mine.txt")
    end = project.files()

    kill_halfway(project, "start")
    project.restore("before-restore")
    assert project.files() == end

    kill_halfway(project, "start")
    project.sh("echo typed since > since.txt")
    assert "are in before-restore-4" in project.restore("start")
    assert project.files() == start
    assert "+typed since" in project.stackd("diff", "start", "before-restore-4")

    kill_halfway(project, "before-restore")
    project.restore("before-restore")
    assert (project.files(), project.git()) == (end, git)
    project.restore("before-restore")
    assert project.files() == start


def test_odd_names_links_and_folders_that_become_files_go_both_ways(any_project):
    project = any_project
    names = [b"-rf", b":(glob)*", b'a\n"b\\', b"\xff\xfe", "ü \t".encode(), b"\x1b[2J", b"git~1"]
    for name in names:
        (project.root / os.fsdecode(name)).write_bytes(b"\0" + name)
    project.sh("mkdir -p dir/sub; touch dir/sub/.gitignore file; ln -s nowhere link; ln -s dir to")
    start = project.files()
    project.save(0)
    for name in names:
        (project.root / os.fsdecode(name)).write_bytes(b"\x1b]0;title\x07\x1b[31m\r\xff")
    project.sh("rm -r dir file link to; touch dir link; mkdir file to; touch file/a to/sub")
    end = project.files()
    saved = project.save(1, protect=["*"])
    assert len(saved["protected"]) == len(project.changes()) == len(names) + 7
    shown = project.stackd("diff") + Saved(**saved).model_dump_json() + "".join(saved["changed"])
    assert not set("\x1b\x07\r") & set(shown)
    assert project.store.at_start("t", ":(glob)*") == b"\0:(glob)*"
    project.restore("start")
    assert project.files() == start
    project.restore("1")
    assert project.files() == end
    project.sh("mkdir -p file/empty/folders")
    project.restore("start")
    assert project.files() == start


def test_submodules_and_nested_repositories_are_restored(project):
    project.sh("""
        git clone -q . ../library
        git -c protocol.file.allow=always submodule -q add ../library vendor
        git init -q nested; echo a > nested/a; echo private > nested/.git/info/exclude
    """)
    start, git = project.files(), project.git()
    project.save(0)
    project.sh("echo two > vendor/app.py; rm nested/a; touch nested/b nested/private")
    kinds = {"vendor/app.py": "modified", "nested/a": "deleted", "nested/b": "added"}
    assert project.changes() == kinds
    project.restore("start")
    project.sh("rm nested/private")
    assert (project.files(), project.git()) == (start, git)


def test_modes_are_kept(project):
    project.sh("mkdir -m 700 keys; echo k > keys/id; chmod 600 keys/id app.py; touch run key")
    project.sh("chmod 750 run; chmod 400 key")
    start = project.files()
    project.save(0)
    project.sh("rm -r keys; echo two > app.py; chmod 640 run; chmod 666 key")
    end = project.files()
    project.restore("start")
    assert project.files() == start
    project.restore("before-restore")
    assert project.files() == end
    project.sh("echo two > tests/test_app.py; chmod 600 tests/test_app.py")
    project.restore("start")
    assert project.files()["tests/test_app.py"] == ("0o100600", b"assert 1\n")


@pytest.mark.parametrize("ignored", [False, True])
def test_nothing_is_written_through_a_link(project, tmp_path, ignored):
    project.save(0)
    project.sh("mkdir ../out; echo mine | tee ../out/test_app.py > ../out/app.py")
    project.sh("git rm -rq tests app.py; ln -s ../out tests; ln -s ../out/app.py app.py")
    if ignored:
        project.sh("echo tests > .git/info/exclude")
    outside = project.files(tmp_path / "out")
    said = project.restore("start")
    assert project.files(tmp_path / "out") == outside
    assert project.files()["app.py"][1] == b"one\n"
    assert (project.root / "tests").is_symlink() == ("tests/test_app.py" in said) == ignored


def test_what_was_ignored_at_the_start_is_never_saved_or_deleted(project):
    project.sh("echo secret > .env; mkdir node_modules; touch node_modules/a.js")
    start = project.files()
    project.save(0)
    project.sh("rm .gitignore; git add -A; git commit -qm all")
    assert project.save(1)["changed"] == [".gitignore"]
    project.restore("start")
    assert project.files() == start


def test_what_is_ignored_now_is_not_deleted_or_overwritten(project):
    project.save(0)
    project.sh("echo draft > local.cfg")
    project.save(1)
    project.sh("echo mine > local.cfg; mkdir dist; touch dist/a")
    project.sh("printf 'local.cfg\\ndist\\n' >> .gitignore")
    project.save(2)
    end = project.files()
    assert "local.cfg" in project.restore("1")
    assert project.files() | {".gitignore": end[".gitignore"]} == end
    project.restore("2")
    assert project.files() == end


def test_a_large_file_is_left_out_with_a_notice_and_left_alone(project):
    large = f"truncate -s {snapshot.LARGEST_FILE + 1}"
    project.sh(f"{large} shrinks")
    assert "leave out 1 file over 10 MB or unreadable: shrinks" in project.save(0)["notice"]
    project.sh(f"echo small > shrinks; {large} app.py new")
    end = project.files()
    assert project.changes() == {"app.py": "modified", "new": "added", "shrinks": "modified"}
    assert "deleted file" not in project.stackd("diff")
    assert project.restore("start").endswith("unreadable:\n  app.py\n  new\n  shrinks\n")
    assert project.files() == end


def test_rounds_are_listed_compared_and_found_by_name(project):
    assert "has no checkpoints" in project.stackd("checkpoints", status=1)
    project.save(0, session="s1")
    assert "No round has a count" in project.restore("best", status=1)
    for number, (passing, failing) in enumerate([(1, 1), (1, 1), (0, 0), (1, 9), (2, None)], 1):
        project.sh(f"echo {number} > app.py")
        project.save(number, session="s1")
        project.store.annotate("t", number, note="", passing=passing, failing=failing)
    best = project.stackd("checkpoints").splitlines()[2]
    assert best.startswith("2, best") and best.endswith("1 file changed, +1 -1  1 failing")
    assert project.stackd("diff", "best", "4").endswith("-2\n+4\n")
    assert project.stackd("diff", "3").endswith("-3\n+5\n")

    project.save(0, task="later", session="s2")
    assert [r["names"] for r in json.loads(project.stackd("checkpoints", "--json"))] == [
        ["0", "start"]
    ]
    assert 'no checkpoint "4". It has: start.' in project.restore("4", status=1)
    assert 'of a session "s3"' in project.stackd("diff", "--session", "s3", status=1)
    project.restore("best", "--session", "s1")
    assert project.sh("cat app.py") == "2\n"
    project.restore("before-restore")
    assert project.sh("cat app.py") == "5\n"


def test_a_restore_needs_a_terminal_and_a_yes(project):
    project.save(0)
    project.sh("echo two > app.py")
    assert "add --yes" in project.stackd("restore", "start", status=1)
    for answer, content in ((b"n\n", "two\n"), (b"y\n", "one\n")):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        subprocess.run([*STACKD, "restore", "start"], stdin=terminal, cwd=project.root / "tests")
        os.close(keyboard)
        os.close(terminal)
        assert project.sh("cat app.py") == content


def test_a_restore_is_refused_while_a_session_works(project, local):
    project.save(0)
    project.sh("echo two > app.py")
    local.begin_work("s1", level="manual")
    assert "add --force" in project.restore("start", status=1)
    assert project.sh("cat app.py") == "two\n"
    assert "wrote 1 file" in project.restore("start", "--force")
    local.stop("s1")
    local.begin_work("s2", project=f"{project.root}-other")
    assert "wrote 1 file" in project.restore("before-restore")
