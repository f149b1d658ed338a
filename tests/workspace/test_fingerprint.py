import pytest

from stackd.workspace.fingerprint import Fingerprint


def test_the_value_follows_content(any_project):
    after = any_project.after
    start = after("true")
    assert after("touch a.txt") == start
    edited = after("echo ONE > a.txt")
    assert after("echo one > a.txt") == start
    others = ["chmod +x a.txt", "touch new", "rm new a.txt", "ln -s x a.txt", "ln -sf y a.txt"]
    assert len({start, edited, *map(after, others)}) == 7


def test_git_and_a_walk_agree(project):
    committed = project.after("chmod +x a.txt; ln -s src link; git add -A; git commit -qm more")
    assert project.after("rm -rf .git") == committed


def test_reading_the_edited_path_agrees_with_a_scan(any_project):
    def edit(text):
        (any_project.root / "src/ü b.txt").write_text(text)
        return any_project.files.edited(["src/ü b.txt"])

    start, quick = any_project.after("true"), edit("2\n")
    assert start != quick == any_project.after("true")
    assert edit("two\n") == start


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_staging_and_committing_change_nothing_but_a_checkout_does(project, algorithm):
    after = project.after
    start = after(f"rm -rf .git; git init --object-format={algorithm}")
    assert after("git add -A; git commit -qm first") == start
    moved = after("mv a.txt b.txt")
    assert start != moved == after("git add -A") == after("git commit -qm move")
    assert after("git checkout -q HEAD~") == start


def test_the_mirror_and_caches_do_not_count(any_project):
    assert any_project.after("true") == any_project.after(
        "mkdir -p .opencode/stack src/__pycache__; touch .opencode/stack/a src/__pycache__/a.pyc"
    )


def test_an_ignored_file_counts_once_an_edit_tool_writes_it(project):
    start = project.after("true")
    assert project.after("touch ignored.o ignored.env") == start
    assert start != project.files.edited(["ignored.env"]) == project.files.scan()


@pytest.mark.parametrize("submodule", [False, True])
def test_a_repository_inside_counts_by_its_files(project, submodule):
    after = project.after
    start = after("git init inner; cd inner; touch f g; git add .; git commit -m inner")
    if submodule:
        project.sh("git config diff.ignoreSubmodules all; git config submodule.inner.ignore all")
        assert after("git add inner") == after("git commit --allow-empty -m outer") == start
    first = project.files.snapshot
    edited = after("cd inner; git config status.showUntrackedFiles no; echo 2 > f; touch h")
    assert start != edited == after("cd inner; git add .; git commit -m more")
    assert project.files.changed_since(first) == ["inner/f", "inner/h"]


@pytest.mark.parametrize(
    ("setting", "change"),
    [
        ("git config status.showUntrackedFiles no", "touch new"),
        ("git config core.fileMode false", "chmod +x a.txt"),
        ("git update-index --assume-unchanged a.txt", "echo 1 > a.txt"),
        ("git update-index --skip-worktree a.txt", "echo 1 > a.txt"),
        (
            "git config core.fsmonitor 'printf \"t\\0\"; :'; git status; git status",
            "echo 1 > a.txt",
        ),
    ],
)
def test_git_settings_hide_no_change(project, setting, change):
    assert project.after("true") == project.after(setting) != project.after(change)


def test_the_variables_of_a_git_hook_are_not_followed(project, monkeypatch):
    start = project.after("git init ../other; touch ignored.o")
    monkeypatch.setenv("GIT_DIR", str(project.root.parent / "other/.git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(project.root.parent / "other"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root.parent / "index"))
    assert project.after("true") == start != project.after("echo 1 > a.txt")


def test_a_scan_that_fails_gives_no_value(project):
    start = project.after("cp .git/index ..")
    project.sh("echo broken > .git/index")
    assert project.files.scan() is None
    assert project.after("cp ../index .git") == start
    assert Fingerprint(project.root / "gone").scan() is None


def test_a_large_file_counts_by_its_size_and_times(any_project):
    assert any_project.after("truncate -s 1G big") != any_project.after("echo >> big")


def test_a_pipe_and_a_link_loop_do_not_hang_and_tests_come_before_the_cut(any_project):
    any_project.after("true")
    first = any_project.files.snapshot
    any_project.after("mkfifo pipe; ln -s . loop; seq 500 | xargs touch; touch z_test.go")
    changed = any_project.files.changed_since(first)
    assert (changed[0], len(changed)) == ("z_test.go", 200)
