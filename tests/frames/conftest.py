import pytest

from stackd.host.opencode import rehearsal
from tests.host.conftest import case  # noqa: F401
from tests.support.host import Host


@pytest.fixture(scope="package")
def server():
    """One `opencode serve` that has each of `tests.support.frames.MODELS`."""
    with Host() as host:
        providers = host.config["provider"]
        providers["signed"] = rehearsal.config(host.model.url, "anthropic")["provider"]["scripted"]
        providers["scripted"]["models"]["gpt-5"] = providers["scripted"]["models"]["main"]
        host.config["enabled_providers"] = list(providers)
        yield host.serve()
