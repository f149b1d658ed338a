"""The cases that hold alike on both hosts. Here they get OpenCode 2's `session`."""

from tests.host.test_baseline import TestBaseline
from tests.host.test_forks import TestForks
from tests.host.test_tasks import TestTasks

__all__ = ["TestBaseline", "TestForks", "TestTasks"]
