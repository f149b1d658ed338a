import json
import random
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from stackd.frames.frame import Frame
from stackd.frames.legacy import state_json
from stackd.frames.tree import Tree
from stackd.session.project import Project
from stackd.store import mirror


def add(project, frame_id, parent="root", **fields):
    fields = {"status": "planned", "title": frame_id} | fields
    project.meta.touched = frame_id
    return project.tree.add(Frame(id=frame_id, parent=parent, **fields))


def flush(project):
    mirror.flush(project, set(project.tree.dirty))
    project.tree.dirty.clear()


def started(project):
    add(project, "root", None)
    add(project, "a")
    add(project, "b")
    flush(project)


def restarted(project):
    return Project(project.path, Tree(project.tree.frames.values()), project.meta)


def assert_current(project, folder):
    state = state_json(project.tree, project.meta.touched)
    assert json.loads((folder / "state.json").read_bytes()) == state
    frames = [json.loads(file.read_bytes()) for file in (folder / "frames").iterdir()]
    assert {frame["sessionID"]: frame for frame in frames} == state["frames"]


def rewritten(folder, action):
    def versions():
        return {(f.name, f.stat().st_ino, f.stat().st_ctime_ns) for f in folder.rglob("*.json")}

    earlier = versions()
    action()
    return {name for name, *_ in versions() - earlier}


def test_it_appears_with_the_first_frame_below_a_root_and_git_ignores_it(project, folder):
    subprocess.run(["git", "init", "-q"], cwd=project.path, check=True)
    add(project, "root", None)
    add(project, "other-root", None)
    flush(project)
    assert not folder.parent.exists()
    add(project, "a")
    flush(project)
    assert_current(project, folder)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=project.path) == b""
    assert mirror.before(project) == ([], [])


@pytest.mark.parametrize("later", [lambda project: project, restarted])
def test_a_change_rewrites_only_its_frame_and_the_state(project, folder, later):
    started(project)
    project = later(project)
    project.tree.update(project.tree["a"], status="in_progress")
    assert rewritten(folder, lambda: flush(project)) == {"a.json", "state.json"}
    project.tree.update(project.tree["a"], steps=5)
    assert rewritten(folder, lambda: flush(project)) == set()
    project.meta.touched = "a"
    assert rewritten(folder, lambda: flush(project)) == {"state.json"}
    assert_current(project, folder)


def test_any_id_or_title_stays_inside_the_folder(project, folder, tmp_path):
    add(project, "root", None)
    for frame_id in ("../../x", "______x", "/etc/x", "..", "任务" * 100, "a/b", "a\\b", "%b"):
        add(project, frame_id, title='</x>\x1b[2J\n"任务" 🙂 %b ../')
    flush(project)
    assert_current(project, folder)
    assert {f.parent for f in tmp_path.rglob("*.json")} == {folder, folder / "frames"}


def test_a_forgotten_frame_leaves_the_mirror(project, folder):
    started(project)
    del project.tree.frames["a"]
    project = restarted(project)
    mirror.flush(project, {"a"})
    assert_current(project, folder)


@pytest.mark.parametrize(
    "command",
    ["rm -r .opencode", "rm -r $S", "rm -r $S/state.json $S/frames", "rm $S/*.json $S/frames/*"],
)
def test_deleting_it_archives_the_frames_once(project, folder, command):
    started(project)
    subprocess.run(f"S=.opencode/stack; {command}", shell=True, cwd=project.path, check=True)
    add(project, "late")
    flush(project)
    project = restarted(project)
    [event], [notice] = mirror.before(project)
    assert event.type == "frames.archived"
    assert "4 frames" in notice
    project.tree.clear()
    flush(project)
    assert not (folder / "state.json").exists()
    assert mirror.before(project) == ([], [])
    started(project)
    assert_current(project, folder)


@pytest.mark.parametrize("part", ["state.json", "frames"])
def test_half_a_mirror_is_made_whole(project, folder, tmp_path, part):
    started(project)
    (folder / part).rename(tmp_path / "gone")
    assert mirror.before(project) == ([], [])
    flush(project)
    assert_current(project, folder)


def test_a_missing_project_keeps_its_frames_and_is_not_made_again(project):
    started(project)
    shutil.rmtree(project.path)
    assert mirror.before(project) == ([], [])
    add(project, "c")
    with pytest.raises(FileNotFoundError):
        flush(project)
    assert not Path(project.path).exists()


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("room", [10, 500])
def test_a_failed_write_archives_nothing_and_is_made_up_for(project, folder, first, room):
    if first:
        add(project, "root", None)
        add(project, "a")
    else:
        started(project)
    add(project, "c")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            flush(project)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert all(json.loads(file.read_bytes()) for file in folder.rglob("*.json"))
    assert mirror.before(project) == ([], [])
    flush(project)
    assert_current(project, folder)


@pytest.mark.parametrize("link", [".opencode", ".opencode/stack", ".opencode/stack/frames"])
def test_a_linked_folder_is_neither_read_nor_written(project, tmp_path, link):
    outside, place = tmp_path / "outside", Path(project.path, link)
    outside.mkdir()
    (outside / "state.json").write_text("mine")
    place.parent.mkdir(parents=True, exist_ok=True)
    place.symlink_to(outside)
    assert mirror.before(project) == ([], [])
    with pytest.raises(OSError, match="is a link"):
        started(project)
    assert [(f.name, f.read_text()) for f in outside.iterdir()] == [("state.json", "mine")]


@pytest.mark.parametrize("link", ["state.json", "frames/a.json", "frames/.draft", ".gitignore"])
def test_a_linked_file_is_not_written_through(project, folder, tmp_path, link):
    started(project)
    (tmp_path / "mine").write_text("mine")
    (folder / link).unlink(missing_ok=True)
    (folder / link).symlink_to(tmp_path / "mine")
    project.tree.update(project.tree["a"], title="new")
    flush(project)
    assert (tmp_path / "mine").read_text() == "mine"
    assert_current(project, folder)


def test_changes_that_are_patched_in_give_the_same_files_as_writing_all(project, folder):
    started(project)
    chance = random.Random(0)
    for number in range(40):
        for frame in chance.sample(list(project.tree), 2):
            project.tree.update(
                frame, title=f'\n    "a": {{\n    }}\n  }},{number}', updated_at=number
            )
        add(project, f"new{number}", chance.choice([None, "a", "b"]))
        if number % 10 == 5:
            (folder / "state.json").write_bytes(chance.choice([b"", b"\xff{", b"[]"]))
        flush(project)
        assert_current(project, folder)
