import json
import os
import shutil
from pathlib import Path

import pytest

from stackd import paths
from stackd.errors import UserError
from stackd.frames.frame import Frame
from stackd.frames.legacy import from_legacy
from stackd.session.project import Project
from stackd.store import mirror, takeover

REAL = Path(__file__).parents[3] / "shared/data/stack-states"


def old(frame_id, parent="root", **fields):
    frame = {"sessionID": frame_id, "parentSessionID": parent, "status": "planned"}
    return frame | {"title": f"Été {frame_id}", "createdAt": 5, "updatedAt": 5} | fields


ROOT = old("root", None, plannedChildren=["b", "a"])


def state(*frames):
    content = {"version": 1, "frames": {frame["sessionID"]: frame for frame in frames}}
    return json.dumps(content, indent=2, ensure_ascii=False)


def lay_out(folder, text, *frames):
    (folder / "frames").mkdir(parents=True)
    (folder / "state.json").write_bytes(text.encode() if isinstance(text, str) else text)
    for frame in frames:
        (folder / f"frames/{frame['sessionID']}.json").write_text(json.dumps(frame))


def take(project):
    events, notices = mirror.before(project)
    for event in events:
        for frame in json.loads(event.model_dump_json())["frames"]:
            project.tree.add(from_legacy(frame))
    return " ".join(notices)


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.json")}


@pytest.mark.skipif(not REAL.is_dir() and not os.environ.get("CI"), reason="no shared data")
@pytest.mark.parametrize(
    "name", ["corrupt-by-race", "nested-all-statuses", "subagent", "subagent-shifted-args"]
)
def test_folders_that_the_plugin_wrote_import_whole(project, folder, name):
    shutil.copytree(REAL / name, folder, copy_function=shutil.copyfile)
    for made in (folder, folder / "frames"):
        made.chmod(0o700)
    said = take(project)
    assert ("state.json was damaged" in said) == (name == "corrupt-by-race")
    assert "Lost" not in said
    mirror.flush(project, project.tree.dirty)
    [backup] = (paths.state_dir() / "backups").iterdir()
    assert str(backup) in said
    assert contents(backup) == contents(REAL / name)
    written = json.loads((folder / "state.json").read_bytes())["frames"]
    originals = [json.loads(file.read_bytes()) for file in (REAL / name / "frames").iterdir()]
    assert len(written) == len(originals)
    for original in originals:
        assert {key: written[original["sessionID"]][key] for key in original} == original
    assert mirror.before(project) == ([], [])


def test_frames_come_from_both_places_and_the_later_copy_wins(project, folder):
    newer = old("a", status="completed", updatedAt=9)
    lay_out(folder, state(old("a"), ROOT, old("c", "b", updatedAt=9)), newer, old("b"), old("c"))
    assert "took over 4 frames" in take(project)
    assert list(project.tree.frames) == ["root", "b", "a", "c"]
    assert (project.tree["a"].status, project.tree["c"].parent) == ("completed", "b")


def test_a_state_cut_anywhere_loses_nothing_in_silence(tmp_path, project):
    text = state(ROOT, old("a"), old("b"))
    for length in range(0, len(text), 13):
        project = Project(str(tmp_path / str(length)))
        lay_out(paths.mirror_dir(Path(project.path)), text[:length], ROOT, old("b"))
        said = take(project)
        assert "state.json was damaged" in said
        whole = length > text.index("}", text.index('"a": {'))
        assert ("a" in project.tree, "Lost: a (" in said) == (whole, not whole)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('"planned"', '"Planned"').replace('"title"', '"Title"'),
        lambda text: text.replace(": 5", ': "5"'),
    ],
)
def test_a_state_saved_another_way_reads_the_same(project, folder, saved):
    lay_out(folder, saved(state(old("root", None))))
    assert "damaged" not in take(project)
    assert project.tree["root"] == from_legacy(old("root", None))


def test_odd_frames_are_mended_or_named(project, folder):
    frames = [old("a", "b"), old("b", "a"), old("c", "gone"), old("d", status="paused")]
    lay_out(folder, state(*frames), old("e", None, title="cut \ud83d", plannedChildren=[{}, 1]))
    (folder / "frames/junk.json").write_text("[" * 5000)
    said = take(project)
    assert [frame.id for frame in project.tree.roots()] == ["c", "e", "a"]
    assert project.tree["e"].title == "cut ?"
    for words in ("circle", "gone (named by", "d (status", "junk.json was damaged"):
        assert words in said


def test_a_linked_file_is_neither_imported_nor_copied(project, folder, tmp_path):
    lay_out(folder, state(old("root", None)))
    (tmp_path / "outside.json").write_text(json.dumps(old("outside")))
    (folder / "frames/link.json").symlink_to(tmp_path / "outside.json")
    assert "it is a link" in take(project)
    assert list(project.tree.frames) == ["root"]
    assert not list(paths.state_dir().rglob("link.json"))


@pytest.mark.parametrize("cause", ["too large", "no backup"])
def test_state_that_cannot_be_taken_over_is_left_alone(project, folder, cause):
    lay_out(folder, state(ROOT))
    if cause == "too large":
        os.truncate(folder / "state.json", takeover.MAX_BYTES + 1)
    else:
        (paths.private_dir(paths.state_dir()) / "backups").touch()
    size = (folder / "state.json").stat().st_size
    assert "leaves .opencode/stack alone" in take(project)
    assert take(project) == ""
    project.tree.add(Frame(id="new", parent="x", status="planned", title=""))
    with pytest.raises(UserError):
        mirror.flush(project, {"new"})
    assert (folder / "state.json").stat().st_size == size


def test_a_mirror_whose_database_is_lost_is_imported(project, folder):
    for frame in (old("root", None), old("../z"), old("a")):
        project.tree.add(from_legacy(frame))
    mirror.flush(project, project.tree.dirty)
    afresh = Project(project.path)
    take(afresh)
    assert list(afresh.tree.frames.values()) == list(project.tree.frames.values())
