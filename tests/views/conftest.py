from functools import partial

import pytest
from click.testing import CliRunner

from stackd.cli import main
from tests.support.daemon import Daemon
from tests.support.scenes import Scene
from tests.support.supervisor import Local, move_home


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The commands run in this process, in a project and a home of their own."""
    move_home(monkeypatch, tmp_path)
    project = tmp_path.resolve() / "project"
    project.mkdir()
    monkeypatch.chdir(project)
    return project


@pytest.fixture
def send(home):
    """Records events in a real store, with no daemon."""
    local = Local(home)
    yield lambda *args, **fields: local.send(*args, **fields).model_dump()
    local.close()


@pytest.fixture
def scene(send):
    return partial(Scene, send)


@pytest.fixture
def daemon(home):
    """Not started. Whichever daemon serves the home is stopped afterwards."""
    daemon = Daemon(home.parent)
    yield daemon
    daemon.stop()


@pytest.fixture
def stackd(home):
    def run(*args, status=0):
        # With colour on, Click leaves escapes in the output, as it does for a terminal.
        result = CliRunner().invoke(main, args, catch_exceptions=False, color=True)
        assert result.exit_code == status, result.output
        return result.output

    return run
