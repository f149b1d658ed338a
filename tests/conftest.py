from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("tests.support")


@pytest.fixture
def make_host():
    """Takes the arguments of `tests.support.host.Host`, and leaves no process behind."""
    from tests.support.host import Host

    with ExitStack() as hosts:
        yield lambda *args, **options: hosts.enter_context(Host(*args, **options))


@pytest.fixture
def host(make_host):
    """OpenCode 1 with stackd installed, at the level `auto`."""
    return make_host()
