import os

import pytest

from stackd import paths


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [n for n in os.environ if n.startswith(("XDG_", "STACK", "TIKTOKEN", "OPENCODE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    paths.user_policy().parent.mkdir(parents=True)
    return tmp_path / "home"


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / ".opencode").mkdir(parents=True)
    (folder / ".git").mkdir()
    (folder / ".git/HEAD").touch()
    monkeypatch.chdir(folder)
    return folder
