import tempfile

import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The temporary folder, in which no copy may be left."""
    folder = tmp_path / "tmp"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # It starts three times as fast.
    yield folder
    assert not list(folder.glob("stackd-*"))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "work" / "calc"
