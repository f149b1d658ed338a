import pytest

from tests.support.daemon import Daemon
from tests.support.supervisor import Local, move_home


@pytest.fixture
def local(tmp_path, monkeypatch):
    move_home(monkeypatch, tmp_path)
    made = Local(tmp_path / "project")
    yield made
    made.close()


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path) as running:
        yield running


@pytest.fixture
def unstarted(tmp_path):
    made = Daemon(tmp_path)
    yield made
    made.stop()
