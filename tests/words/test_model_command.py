import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from stackd.cli import main


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "stackd").mkdir()


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def model(*arguments):
    return CliRunner().invoke(main, ["model", *arguments], catch_exceptions=False)


def kind_of(text):
    return json.loads(model("classify", write("one", [{"final_text": text}])).stdout)["kind"]


def test_classify_reads_a_pipe_and_keeps_ids():
    text = '{"id": 7, "final_text": "可以强制推送吗？"}\r\n\r\n{"final_text": ""}\n'
    command = [sys.executable, "-m", "stackd", "model", "classify"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    assert [json.loads(line) for line in done.stdout.splitlines()] == [
        {"id": 7, "kind": "approval", "evidence": "可以强制推送吗？"},
        {"kind": "report", "evidence": ""},
    ]


def test_training_on_a_few_own_stops_changes_the_verdict():
    text = "Want me to zorp it too?"
    rows = [{"final_text": f"Part {n} works. {text}", "kind": "Approval"} for n in range(12)]
    rows += [{"final_text": "More?", "kind": "Check-in"}, {"final_text": "No label."}]
    assert kind_of(text) == "check_in"
    first = model("train", write("own.jsonl", rows), "--output", "a")
    assert "fold 5 of 5" in first.stderr
    assert "too few to tell" in first.stdout
    Path("stackd/policy.toml").write_text(first.stdout[first.stdout.index("[models]") :])
    assert kind_of(text) == "approval"
    assert kind_of("Postgres or SQLite for this?") == "question"


def test_training_on_own_give_ups_is_repeatable_and_changes_the_claim():
    text = "The zorp has beaten the frobnicator."
    rows = [{"final_text": text, "gave_up": True}] * 8
    classify = ("classify", "--claim", write("one", [{"final_text": text}]))
    assert json.loads(model(*classify).stdout)["kind"] == "finished"
    trained = model("train", write("own", [*rows, {"final_text": "Done.", "gave_up": False}]))
    again = model("train", "own", "--output", "b", "--json")
    assert list(json.loads(again.stdout)["models"]) == ["gave_up"]
    assert Path("b/gave_up.json").read_bytes() == Path("stackd-models/gave_up.json").read_bytes()
    Path("stackd/policy.toml").write_text(trained.stdout[trained.stdout.index("[models]") :])
    assert json.loads(model(*classify).stdout) == {"kind": "gave_up", "evidence": text}


def test_one_switch_label_in_a_file_of_its_own_is_enough():
    stops = write("stops", [{"id": 1, "final_text": "Done.", "next_user": "Now the docs"}])
    result = model("train", stops, write("labels", [{"id": "1", "switch": "TRUE"}]))
    assert "No figures" in result.stdout
    assert [path.name for path in Path("stackd-models").iterdir()] == ["task_switch.json"]


def test_evaluate_counts_against_the_labels():
    rows = [
        {"final_text": "Okay to force-push?", "kind": "approval"},
        {"final_text": "Done.", "kind": "question"},
        {"final_text": "Shall I continue?", "kind": "check_in"},
    ]
    figures = json.loads(model("evaluate", write("rows", rows), "--json").stdout)
    assert [(f["value"], f["stops"]) for f in figures] == [(50, 2), (100, 1), (0, 1), (100, 1)]


def test_a_broken_model_is_named_and_the_shipped_one_judges():
    Path("stackd/mine.json").write_text('{"weights": 1}')
    Path("stackd/policy.toml").write_text('[models]\nlast_words = "mine.json"\n')
    result = model("classify", write("rows", [{"final_text": "Shall I continue?"}]))
    assert "mine.json" in result.stderr
    assert json.loads(result.stdout)["kind"] == "check_in"


@pytest.mark.parametrize(
    ("command", "row", "cause"),
    [
        ("classify", {"text": "Done."}, "`final_text`"),
        ("train", {"final_text": "Done.", "kind": "banana"}, "`kind`"),
        ("train", {"kind": "report"}, "`final_text`"),
        ("train", {"final_text": "Done.", "switch": True}, "`next_user`"),
        ("evaluate", {"id": "gone", "switch": True}, "this `id`"),
    ],
)
def test_a_bad_line_is_named_by_file_and_number(command, row, cause):
    result = model(command, write("rows.jsonl", [{"final_text": "ok", "kind": "report"}, row]))
    assert result.exit_code == 1
    assert "rows.jsonl, line 2: " in result.stderr
    assert cause in result.stderr
    assert not Path("stackd-models").exists()


def test_a_file_with_no_labels_says_what_to_add():
    assert "give each line a `kind`" in model("train", write("rows", [])).stderr
