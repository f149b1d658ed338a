from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("tests.support")


def pytest_configure():
    from tests.support.host import Host

    Host.quick = True


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a host or another costly fixture go to one worker, which starts it once."""
    # The longest go first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: not item.get_closest_marker("timeout"))
    for item in items:
        if "hosted" in item.fixturenames:
            group = f"everywhere-{item.callspec.params['hosted']}"
        elif "server" in item.fixturenames:
            group = f"{item.path.parent.name}-server"
        elif "make_host" in item.fixturenames:
            continue
        else:
            group = f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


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
