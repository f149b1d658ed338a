import pytest

from stackd.events.inbound import Ran
from stackd.workspace import results
from tests.support.runners import write


@pytest.fixture
def root(tmp_path):
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


@pytest.fixture
def check(root):
    """Writes files and runs a check. Gives the verdict as the daemon reads it, and the results."""

    def check(command, files=None, *, start=None, report="", seconds=120, **env):
        ran, now = results.run(command, write(root, files or {}), seconds, report=report, env=env)
        return Ran(**results.compare(ran, now, start)), now

    return check
