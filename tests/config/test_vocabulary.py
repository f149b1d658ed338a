import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from stackd.config import vocabulary
from stackd.context.tokens import estimate
from stackd.errors import UserError
from tests.support.vocabulary import build, content

TEXT = "The quick brown fox jumps over the lazy dog."


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("tiktoken.load.read_file", lambda url: pytest.fail("tiktoken downloads"))
    return tmp_path / "cache"


@pytest.fixture
def site(tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{web.server_port}"
        web.shutdown()


def test_it_estimates_until_the_vocabulary_is_whole_and_then_counts(cache):
    count = vocabulary.counter()
    assert count(TEXT) == estimate(TEXT) > 10
    cache.mkdir()
    vocabulary.location().write_bytes(b"cut off")
    assert count(TEXT) == estimate(TEXT)
    assert not vocabulary.present()
    build(cache)
    assert count(TEXT) == 10
    assert count("<|endoftext|>") > 1
    assert 0 < count(" " * 2**20) < 2**14


def test_fetch_keeps_only_the_right_file(site, tmp_path):
    (tmp_path / "login-page").write_text("<html>")
    (tmp_path / "ranks").write_bytes(content())
    for name, said in [("login-page", "not the expected file"), ("absent", "404")]:
        with pytest.raises(UserError, match=said):
            vocabulary.fetch(f"{site}/{name}")
        assert not vocabulary.location().exists()
    vocabulary.fetch(f"{site}/ranks")
    assert vocabulary.present()


def test_fetch_gives_up_on_a_silent_server():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UserError, match="timed"):
        vocabulary.fetch(f"http://127.0.0.1:{silent.getsockname()[1]}/", timeout=0.2)
