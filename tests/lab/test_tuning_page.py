import os
import re
import subprocess
import sys
from pathlib import Path

from stackd.assets import ASSETS

PAGE = (ASSETS / "docs" / "tuning.md").read_text()
_COMMAND = re.compile(r"^\$ (.*<<'END'\n(?s:.*?)END|.*)\n", re.MULTILINE)


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def test_the_commands_print_what_the_page_shows(live):
    live.begin_work("ses_1")
    for n in range(4):
        live.send("turn.ended", "ses_1", turn=str(n), text="I looked at the code.")
    script = "\n".join(_COMMAND.findall(blocks("console")))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True)
    assert done.stdout == _COMMAND.sub("", blocks("console")) != "", done.stderr


def test_the_examples_of_files_work(stackd):
    Path("p.toml").touch()
    Path("p.cases.toml").write_text(blocks("toml"))
    assert "1 case passed" in stackd("policy", "test", "p.toml")
    Path("runs.jsonl").write_text(blocks("json"))
    assert "from 2 events" in stackd("replay", "runs.jsonl")
