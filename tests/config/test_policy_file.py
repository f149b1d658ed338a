import json
import os
import tomllib
from pathlib import Path

import jsonschema
import pytest

from stackd.config import policy_file, writing
from stackd.config.keys import KEYS
from stackd.errors import UserError

FILE = Path("/etc/policy.toml")
CLEAN = '[autonomy]\nlevel = "auto"\npush_threshold = 65\n[checks]\ncommands = ["make été"]\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("[autonomy]", "[Autonomy]").replace("level", "LEVEL"),
        CLEAN.replace('"auto"', '" Auto "'),
        CLEAN.replace("65", '"65"'),
        CLEAN.replace("65", "65.0"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    assert policy_file.parse(FILE, text.encode()) == {
        "autonomy.level": "auto",
        "autonomy.push_threshold": 65,
        "checks.commands": ("make été",),
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[autonomy]\nlevl = "auto"', "autonomy.levl. The nearest is autonomy.level"),
        ("[autonomy]\npushThreshold = 5", "The nearest is autonomy.push_threshold"),
        ("[limit]\ncost = 5", "[limit]. The nearest is [limits]"),
        ("[heuristics.stagnaton]", "[heuristics.stagnation]"),
        ('level = "auto"', "Put it under [autonomy]"),
        ('fleet.broker = "mqtt://box:1883/team"', "nothing may follow the port"),
        ('[fleet]\nbroker = "mqtt://box"\nca_file = "ca.pem"', "write mqtts://"),
        ("[[autonomy]]", "autonomy is a table"),
        ('[autonomy]\nlevel = "manul"', 'The nearest is "manual"'),
        ('[autonomy]\nheuristics = ["duraton"]', 'The nearest is "duration"'),
        ('[autonomy]\nlevel = "auto"\nLevel = "manual"', "autonomy.level is set twice"),
        ("[autonomy]\npop_threshold = 101", "autonomy.pop_threshold = 101"),
        ("[autonomy]\npop_threshold = 0.8", "autonomy.pop_threshold = 0.8"),
        ("[autonomy]\npop_threshold = true", "must be a number"),
        ("[limits]\ntokens = 250.000", "Write 250 or 250000"),
        ('[limits]\ntokens = "250.000"', "Write 250 or 250000"),
        ("```toml\n[limits]", "The line reads: ```toml"),
        ("[limits]\ncost = nan", "limits.cost"),
        ('[limits]\ncost = "2,5"', "no comma"),
        ("[limits]\ncost = 2,5", "no comma"),
        ('[checks]\ncommands = "make"', 'a list, such as ["make"]'),
        ('[checks]\ncommands = ["PASSWORD=hunter2 make"]', '[REDACTED] make": the command holds'),
        ('[subagents]\npatterns = ["(a"]', "not an RE2 expression"),
        ('[fleet]\nbroker = "mqtt://host:port"', "fleet.broker"),
        ("[autonomy]\nlevel = auto", "(at line 2, column 9). Put text in quotes"),
        ("[autonomy]\nlevel = “auto”", "straight quotes"),
        ("[context]\nfolding = False\n", "lower case"),
        ('"\\u001b[2Jx" = 1', "unknown key"),
        ("a = " + "[" * 5000, "nest too deeply"),
        ("a." * 5000 + "a = 1", "dots"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_file(text, said):
    with pytest.raises(UserError) as raised:
        policy_file.parse(FILE, text.encode())
    assert str(raised.value).startswith(f"{FILE}: ")
    assert said in str(raised.value)
    assert "\x1b" not in str(raised.value)


def test_all_mistakes_are_named_at_once():
    with pytest.raises(UserError, match=r"limits\.costs(.|\n)*limits\.minutes"):
        policy_file.parse(FILE, b"[limits]\ncosts = 1\nminutes = -1")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_named(encoding):
    with pytest.raises(UserError, match="Save the file as UTF-8"):
        policy_file.parse(FILE, CLEAN.encode(encoding))


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda path: path.write_text("#" * 70_000), "limit of 64 KiB"),
        (os.mkfifo, "not an ordinary file"),
        (Path.mkdir, "cannot be read"),
        (lambda path: None, "no such file"),
    ],
)
def test_what_is_not_a_small_file_is_refused(tmp_path, make, said):
    make(tmp_path / "policy.toml")
    with pytest.raises(UserError, match=said):
        policy_file.values(tmp_path / "policy.toml")


def test_a_schemas_name_and_a_number_that_has_one_reading_are_accepted(tmp_path):
    shares = [key for key in KEYS if key.endswith("share")]
    lines = ['"$schema" = "s.json"', "autonomy.push_threshold = 80.000"]
    text = "\n".join(lines + [f"{key} = 1.000" for key in shares])
    found = policy_file.parse(tmp_path / "policy.toml", text.encode())
    assert shares and found == {"autonomy.push_threshold": 80} | dict.fromkeys(shares, 1)
    jsonschema.validate(tomllib.loads(text), json.loads(writing.json_schema()))
