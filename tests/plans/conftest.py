import os
import sys
from pathlib import Path

import pytest

from stackd.host import sandbox
from tests.support.plans import Queue


@pytest.fixture
def queue(tmp_path, monkeypatch):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_", "PYTEST_"))]:
        monkeypatch.delenv(name)
    for name, value in sandbox.environment(tmp_path, path).items():
        monkeypatch.setenv(name, value)
    return lambda *args, **options: Queue(tmp_path, *args, **options)
