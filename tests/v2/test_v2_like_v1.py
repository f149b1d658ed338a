"""The cases that hold alike on both hosts. Here they get OpenCode 2's `session`."""

import pytest

from tests.host import test_baseline, test_forks, test_tasks


class TestTasks(test_tasks.TestTasks):
    pass


@pytest.mark.long
class TestBaseline(test_baseline.TestBaseline):
    pass


@pytest.mark.long
class TestForks(test_forks.TestForks):
    pass
