import json

import pytest
from click.testing import CliRunner

from stackd.cli import main
from stackd.errors import UserError
from stackd.plans import readers
from stackd.plans.plan import MOST_TASKS

CHECKLIST = """\
# The release

- [ ] Parse the config file
  id: parse
  check: `pytest -q tests/test_parse.py`
- [ ] Add the flag
  after: parse
  Any other indented text is part of the task.
- [x] Choose a name
- [ ] Write the manual page
  after: none
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="plan.md"):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return readers.read(file)

    return read


def gist(plan):
    return [(t.id, t.title, t.after, t.checks, t.text, t.mark) for t in plan.tasks]


def order(plan):
    return {task.id: task.after for task in plan.tasks}


def test_a_checklist_has_ids_an_order_checks_and_text(read):
    text = "Any other indented text is part of the task."
    assert gist(read(CHECKLIST)) == [
        ("parse", "Parse the config file", [], ["pytest -q tests/test_parse.py"], "", "open"),
        ("add-the-flag", "Add the flag", ["parse"], [], text, "open"),
        ("choose-a-name", "Choose a name", ["add-the-flag"], [], "", "done"),
        ("write-the-manual-page", "Write the manual page", [], [], "", "open"),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CHECKLIST,
        CHECKLIST.replace("\n", "\r\n"),
        CHECKLIST.replace("\n", "\r"),
        CHECKLIST.replace("\n", "  \n\n"),
        CHECKLIST.replace("\n  ", "\n\t"),
        CHECKLIST.replace("\n  ", "\n\n        "),
        CHECKLIST.replace("\n  ", "\n\xa0\xa0"),
        CHECKLIST.replace("\n  ", "\n"),
        CHECKLIST.replace("- [", "* [").replace("[x]", "[X]"),
        CHECKLIST.replace("- [", "1. [").replace("\n  ", "\n   "),
        CHECKLIST.replace("- [ ]", "- []"),
        CHECKLIST.replace("  id:", "  - ID :").replace("  after: parse", "  * After: PARSE"),
        CHECKLIST.replace("check:", "**Check:**").replace("none", "None"),
        CHECKLIST.replace("`", ""),
        "---\nid: front\n---\n" + CHECKLIST + "\n```\n- [ ] Not one\n```\n<!--\n- [ ] Nor\n-->\n",
    ],
)
def test_a_checklist_as_people_save_it_reads_the_same(read, saved):
    assert gist(read(saved)) == gist(read(CHECKLIST))


def test_fenced_code_and_nested_items_are_text(read):
    plan = read(
        "- Phase one\n"
        "  - [ ] Write the file\n"
        "    ```yaml\n    id: 7\n    check: rm -rf x\n    ```\n"
        "    - [ ] A part of it\n"
        "    check: `make a` and `make b`\n"
    )
    (task,) = plan.tasks
    assert (task.id, task.checks) == ("write-the-file", ["make a", "make b"])
    assert "check: rm -rf x" in task.text and "- [ ] A part of it" in task.text


def test_after_takes_lists_and_ids_with_spaces(read):
    plan = read(
        "- [ ] A\n  id: the first\n- [ ] B\n- [ ] C\n  after: `the first`, b\n"
        "- [ ] D\n  after: b c\n"
    )
    assert order(plan) == {
        "the first": [],
        "b": ["the first"],
        "c": ["the first", "b"],
        "d": ["b", "c"],
    }


def test_a_slip_in_a_key_is_pointed_out(read):
    plan = read("- [ ] A\n  chek: make\n")
    assert plan.remarks == ["Line 2: `chek:` is read as text. Did you mean `check:`?"]


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("- [ ] A\n  after: b\n- [ ] B\n", 2, "cycle: "),
        ("- [ ] A\n  after: a\n", 2, "cycle: a after a"),
        ("- [ ] A\n  id: parse\n- [ ] B\n  after: prase\n", 4, 'Did you mean "parse"'),
        ("- [ ] A\n  id: x\n- [ ] B\n\n  id: X\n", 5, "repeated. Line 2"),
        ("# Notes\n\nNothing to do.\n", 1, "no task"),
        ("", 1, "no task"),
        ("- [ ] A\n- [ ]\n", 2, "no title"),
        ("- [ ] A\n-[ ] B\n", 2, "does not read this as a task"),
        ("Intro\n\n    - [ ] A\n", 3, "does not read this as a task"),
        ("- [ ] A\n\ncheck: make\n", 3, "belongs to no task"),
        ("- [ ] A\n- check: make\n", 2, "belongs to no task"),
        ("- [ ] A\n- [-] B\n", 2, "could mean done or not"),
        ("- [ ] A\n  check:\n  ```\n  make\n  ```\n", 2, "is empty"),
        ("- [ ] A\n  check: run `make` twice\n", 2, "not plain what to run"),
        ("- [ ] A\n  id: a\n  - [ ] B\n    id: b\n", 4, "has an id already"),
        ("- [ ] A\n  - Check: make sure it builds\n", 2, "not look like a whole command"),
        ("- [ ] A\n  check: make &&\n    make test\n", 2, "not look like a whole command"),
        ("- [ ] A\n\nA remark.\ncheck: `make`\n", 4, "belongs to no task"),
        ("- [ ] A\n\n```\ncode\n\n- [ ] B\n", 3, "never closed"),
        ("- [ ] A\n\n<!-- to do\n- [ ] B\n", 3, "never closed"),
        (b"- [ ] A\n- [ ] Caf\xe9\n", 2, "UTF-8"),
        ("- [ ] A\n".encode("utf-16"), 1, "UTF-8"),
        ("- [ ] A\n" * (MOST_TASKS + 1), MOST_TASKS + 1, "5,000 tasks at most"),
        ('{\n"userStories": [\n{"id": 1,}]}', 3, "not JSON"),
        ('{"name": "a package"}', 1, "any format"),
        ('{"a":' * 10_000, 1, "nest"),
        ('{"userStories": []}', 1, "no task"),
        ('{"userStories": [\n{"title": "A"}]}', 2, 'no "id"'),
        ('{"tasks": [\n{"id": 1, "title": "A"},\n{"id": 1, "title": "B"}]}', 3, "repeated"),
        ('{"tasks": [\n\n{"id": 1, "title": "A", "dependencies": [9]}]}', 3, "no task has"),
        ('{"tasks": [{"id": 1, "title": {"en": "A"}}]}', 1, "must hold text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_case_76_a_mistake_is_named_with_its_line(read, content, line, words):
    with pytest.raises(UserError) as refused:
        read(content)
    assert f"plan.md, line {line}: " in str(refused.value) and words in str(refused.value)


def test_a_long_chain_is_read(read):
    plan = read("".join(f"- [ ] Step {n}\n" for n in range(2000)))
    assert [task.id for task in plan.order[-2:]] == ["step-1998", "step-1999"]


def test_spec_kit_reads_t_numbers_and_parts_only_tasks_that_share_no_file(read):
    plan = read(
        "## Setup\n- [X] T001 Start\n- [P] tasks are parallel\n"
        "## Work\n"
        "- [ ] T002 [P] [US1] Add a struct in src/a.rs\n"
        "- [ ] T003 [P] Add a struct in src/b.rs\n"
        "- [ ] T004 [P] Validate it in src/a.rs\n"
        "- [ ] T005 [P] Print it (depends on T003)\n"
        "- [ ] T005 Join them\n  - [ ] T006 A nested one\n"
        "## Review\n- [ ] All stories are covered\n",
        "tasks.md",
    )
    assert order(plan) == {
        "T001": [],
        "T002": ["T001"],
        "T003": ["T001"],
        "T004": ["T002"],
        "T005": ["T003"],
        "T005-2": ["T002", "T003", "T004", "T005"],
        "T006": ["T005-2"],
    }
    assert plan.tasks[1].title == "[US1] Add a struct in src/a.rs"
    assert "line 12" in plan.remarks[0]


def test_one_title_like_a_t_number_does_not_hide_the_other_tasks(read):
    assert len(read("- [ ] T1000 support\n- [ ] Docs\n").tasks) == 2


def test_openspec_runs_in_order_under_its_numbers(read):
    plan = read("## 1. Model\n- [x] 1.1 Add it\n- [ ] 1.2 Test it\n## 2. Docs\n- [ ] 2.1 Tell\n")
    assert (plan.format, order(plan)) == ("OpenSpec", {"1.1": [], "1.2": ["1.1"], "2.1": ["1.2"]})
    assert (plan.tasks[2].title, plan.tasks[2].text) == ("Tell", "Section: 2. Docs")


def test_a_prd_goes_by_its_dependencies_or_else_by_priority(read):
    stories = [
        {"id": "US-1", "title": "Late", "priority": 2, "acceptanceCriteria": ["It works"]},
        {"id": "US-2", "title": "Early", "priority": 1, "passes": True},
    ]
    plan = read({"userStories": stories}, "prd.json")
    assert order(plan) == {"US-1": ["US-2"], "US-2": []}
    assert (plan.tasks[0].text, plan.tasks[1].mark) == ("Acceptance criteria:\n- It works", "done")
    stories[0]["dependsOn"] = []
    assert order(read({"userStories": stories}, "prd.json")) == {"US-1": [], "US-2": []}


def test_task_master_reads_the_current_tag_with_subtasks_as_text(read, tmp_path):
    first = {"id": 1, "title": "A", "status": "cancelled"}
    parts = [{"id": 1, "title": "A part", "details": "How", "status": "done"}]
    second = {"id": "2", "title": "B", "dependencies": [1, "1.1"], "subtasks": parts}
    tags = {"master": {"tasks": [first, second]}, "next": {"tasks": [{"id": 7, "title": "C"}]}}
    plan = read(tags, ".taskmaster/tasks/tasks.json")
    assert (order(plan), plan.tasks[0].mark) == ({"1": [], "2": ["1"]}, "cancelled")
    assert plan.tasks[1].text == "Subtask 1 (done): A part\n\nDetails:\nHow"
    (tmp_path / ".taskmaster/state.json").write_text('{"currentTag": "next"}')
    assert order(read(tags, ".taskmaster/tasks/tasks.json")) == {"7": []}


def test_a_task_is_known_again_by_its_written_id_or_its_title_and_never_by_a_number(read):
    def keys(content):
        return [task.key for task in read(content).tasks]

    assert keys("- [ ] New\n- [ ] Old\n")[1] == keys("- [ ] Old\n")[0]
    assert keys("- [ ] Reworded\n  id: a\n") == keys("- [ ] Old\n  id: A\n")
    assert keys("- [ ] T001 Another feature\n") != keys("- [ ] T001 A feature\n")
    assert keys("## Export\n- [ ] Add tests\n") != keys("## Login\n- [ ] Add tests\n")
    assert keys("# New\n## 2. Login\n- [ ] Add tests\n") == keys("## 1. Login\n- [ ] Add tests\n")
    (known,), plan = read("- [ ] Old\n").tasks, read("- [ ] Old\n  id: named-later\n")
    plan.recognise({known.key: known.name})
    assert plan.tasks[0].key == known.key


def test_odd_boxes_and_commands_are_read_as_they_are_meant(read):
    plan = read(
        '- [ ][P] A\n  check: `cd web` && `npm test`\n- [ ](optional) B\n  check: "pytest -q"\n'
        "- [x](http://example.com/x) is a link\n- [x] C\n  - [ ] A part\n"
    )
    assert [task.checks for task in plan.tasks] == [["cd web && npm test"], ["pytest -q"], []]
    assert plan.remarks == ["Line 7 is not ticked, but its task is, so it is not run."]


def test_show_needs_no_git_and_points_out_the_tasks_without_a_check(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PATH", "")
    file = tmp_path / "plan.md"
    file.write_text(CHECKLIST + "- [ ] Ring \x1b]0;x\x07 the bell\n  check: true\n")
    said = CliRunner().invoke(main, ["plan", "show", str(file)]).output
    assert "No check: add-the-flag, write-the-manual-page." in said and "\x1b" not in said
    tasks = json.loads(CliRunner().invoke(main, ["plan", "show", str(file), "--json"]).output)[
        "tasks"
    ]
    assert [task["status"] for task in tasks] == ["waiting"] * 2 + ["done"] + ["waiting"] * 2
    assert list(tmp_path.iterdir()) == [file]
