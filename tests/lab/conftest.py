import json
import os

import pytest
from click.testing import CliRunner

from stackd.cli import main
from tests.support.supervisor import Local, move_home


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty project as the working directory, in an empty home."""
    move_home(monkeypatch, tmp_path / "home")
    for name in [name for name in os.environ if name.startswith("STACK_")]:
        monkeypatch.delenv(name)
    project = tmp_path.resolve() / "project"
    (project / ".git").mkdir(parents=True)
    (project / ".git/HEAD").touch()
    monkeypatch.chdir(project)
    return project


class Command:
    def __call__(self, *args, status=0):
        result = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def decisions(self, *args):
        return [json.loads(line) for line in self("replay", "--json", *args).splitlines()]


@pytest.fixture
def stackd():
    return Command()


@pytest.fixture
def live(folder):
    local = Local(folder)
    yield local
    local.close()
