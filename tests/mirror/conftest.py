import pytest

from stackd.session.project import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "project").mkdir()
    return Project(str(tmp_path / "project"))


@pytest.fixture
def folder(project, tmp_path):
    return tmp_path / "project/.opencode/stack"
