import pytest

from stackd.assets import ASSETS
from stackd.config import models
from stackd.policy.model import Policy


@pytest.mark.parametrize("content", [None, "", "[]", "{}", '{"weights": 1', "[" * 5000])
def test_a_broken_file_gives_way_to_the_shipped_model(tmp_path, content):
    file = tmp_path / "mine.json"
    if content is not None:
        file.write_text(content)
    reader, [problem] = models.reader(Policy().changed({"models.last_words": str(file)}))
    assert str(file) in problem
    assert reader.stop("Postgres or SQLite for this?").kind == "question"


def test_a_file_is_read_again_only_when_it_has_changed(tmp_path):
    file = tmp_path / "mine.json"
    policy = Policy().changed({"models.task_switch": str(file)})
    file.write_bytes(b"\xef\xbb\xbf" + (ASSETS / "models/task_switch.json").read_bytes())
    reader, problems = models.reader(policy)
    assert problems == []
    assert reader is models.reader(policy)[0] is not models.reader(Policy())[0]
    file.write_text("{}")
    assert models.reader(policy)[1]
