import os
import stat
import subprocess

import pytest
from click.testing import CliRunner

from stackd.cli import main
from stackd.host.sandbox import make_project
from stackd.workspace.checkpoints import Checkpoints
from tests.support.supervisor import Local, move_home


class Project:
    def __init__(self, root):
        self.root = root
        self.store = Checkpoints(root)

    def sh(self, command):
        done = subprocess.run(["bash", "-ec", command], cwd=self.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout)

    def save(self, number, task="t", **options):
        saved = self.store.save(task, number, **options)
        assert saved["round"] == number, saved
        return saved

    def changes(self):
        return self.store.changes("t")

    def stackd(self, *args, status=0):
        # With colour on, Click leaves escapes in the output, as it does for a terminal.
        result = CliRunner().invoke(main, args, catch_exceptions=False, color=True)
        assert result.exit_code == status, result.output
        return result.output

    def restore(self, which, *args, **options):
        return self.stackd("restore", which, "--yes", *args, **options)

    def files(self, folder=None):
        """Each file's, link's and folder's mode and content, apart from git's own."""
        found = {}
        for path in (folder or self.root).rglob("*"):
            name, mode = path.relative_to(folder or self.root), path.lstat().st_mode
            if ".git" not in name.parts:
                data = path.read_bytes() if stat.S_ISREG(mode) else None
                found[str(name)] = oct(mode), path.readlink() if stat.S_ISLNK(mode) else data
        return found

    def git(self):
        """Every byte of the user's repository: HEAD, the index, the stash, refs and objects."""
        files = (path for path in (self.root / ".git").rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def project(tmp_path, monkeypatch):
    home = tmp_path.resolve()
    move_home(monkeypatch, home)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    (home / ".gitconfig").write_text("[user]\nname = t\nemail = t@localhost\n")
    files = {"app.py": "one\n", "tests/test_app.py": "assert 1\n", ".gitignore": ".env\n*.log\n"}
    make_project(home / "project", files, dict(os.environ))
    monkeypatch.chdir(home / "project")
    return Project(home / "project")


@pytest.fixture(params=["git", "plain"])
def any_project(project, request):
    if request.param == "plain":
        project.sh("rm -rf .git")
    return project


@pytest.fixture
def local(project):
    """The daemon's store, with no daemon."""
    local = Local(project.root)
    yield local
    local.close()
