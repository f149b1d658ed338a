"""The scheduler, under any order of results, kills, answers and edits of the plan."""

import random
from pathlib import Path

import pytest

from stackd.plans import schedule
from stackd.plans.plan import Plan, Reading, Task
from stackd.plans.state import Candidate, Check, Halt, Header, Record


def plan_of(*tasks):
    return Plan(Path("plan.md"), Reading("checklist", list(tasks)))


def header_at(tip):
    return Header(file="plan.md", project="/", branch="b", host="h", checks=["all"], tip=tip)


class World:
    """A commit is the ids of the tasks on it. What has run where is kept apart from the state."""

    def __init__(self, seed):
        self.random, self.tasks = random.Random(seed), []
        for _ in range(self.random.randint(1, 9)):
            self.add_task()
        self.header, self.records, self.busy = header_at(""), {}, {}
        self.branch, self.seen_to_pass = [], set()
        self.restart()

    def add_task(self):
        name, chance = f"t{len(self.tasks)}", self.random.random
        after = [task.id for task in self.tasks if chance() < 0.3]
        mark = "done" if chance() < 0.15 else "open"
        checks = [f"check {name}"] * (chance() < 0.8)
        self.tasks.append(Task(name, name, 1, "", after, checks, mark, self.random.randint(0, 2)))

    def restart(self):
        self.plan, self.busy, self.jobs = plan_of(*self.tasks), {}, self.random.randint(1, 4)
        self.header.tip = " ".join(self.branch)
        for task in self.tasks:
            if task.id in self.branch:
                self.records[task.key].stage = "merged"
            # The scheduler must be right even about a candidate that no restart has cleared.
            elif task.key in self.records and self.random.random() < 0.5:
                schedule.resume(task, self.records[task.key])

    def start_steps(self, kind):
        for task, stage in schedule.choose(
            self.plan, self.header, self.records, self.busy, self.jobs
        ):
            assert task.key not in self.busy and task.mark == "open"
            assert self.open_ancestors(task) <= set(self.branch), "it starts too early"
            new = Record(id=task.id, title=task.title, wording=task.wording)
            record = self.records.setdefault(task.key, new)
            record.stage = stage
            if stage == "passed":
                self.land(task, record, killed=not kind and self.random.random() < 0.2)
                return self.start_steps(kind)
            checks = schedule.required(self.plan, self.header, self.records, task)
            self.busy[task.key] = task, self.header.tip, checks
        assert len(self.busy) <= self.jobs
        assert sum(self.records[key].stage == "queued" for key in self.busy) <= 1

    def open_ancestors(self, task):
        above = [self.plan.by_id[name] for name in task.after]
        return {t.id for t in above if t.mark == "open"}.union(
            *(self.open_ancestors(t) for t in above if t.mark != "open")
        )

    def land(self, task, record, killed):
        assert task.id not in self.branch, "it lands twice"
        self.branch.append(task.id)
        tree = " ".join(self.branch)
        assert record.candidate.commit == tree, "it drops what has landed"
        owed = ["all", *(c for name in self.branch for c in self.plan.by_id[name].checks)]
        assert {(tree, command) for command in owed} <= self.seen_to_pass, "it lands unchecked"
        if killed:
            self.restart()
        else:
            schedule.note_landing(self.header, record)

    def finish_a_step(self, kind):
        task, tip, checks = self.busy.pop(self.random.choice(sorted(self.busy)))
        record, fails = self.records[task.key], not kind and self.random.random() < 0.3
        if record.stage == "queued" and not fails:
            tree = f"{tip} {task.id}".strip()
            self.seen_to_pass |= {(tree, check.command) for check in checks}
            record.stage = "passed"
            record.candidate = Candidate(commit=tree, parent=tip, passed=checks)
        elif record.stage == "queued":
            record.stage = "returning"
        elif fails:
            status = self.random.choice(["needs_you", "stuck", "limit", "error"])
            record.halt = Halt(status=status, reason="any", summary="")
        else:
            record.stage = "queued" if record.stage == "working" else "working"

    def answer_all(self):
        for record in self.records.values():
            if record.halt:
                schedule.take_answer(record, "yes")

    def disturb(self):
        chance = self.random.random()
        if chance < 0.03:
            self.add_task()
        elif chance < 0.08:
            self.random.choice(self.tasks).checks.append(f"added {chance}")
        elif chance < 0.15:
            return self.answer_all()
        if chance < 0.2:
            self.restart()


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_order_holds_nothing_lands_twice_and_the_branch_is_always_checked(first):
    for seed in range(first, first + 100):
        world = World(seed)
        for _ in range(80):
            world.start_steps(kind=False)
            if world.busy:
                world.finish_a_step(kind=False)
            world.disturb()
        world.answer_all()
        while world.start_steps(kind=True) or world.busy:
            world.finish_a_step(kind=True)
        assert set(world.branch) == {task.id for task in world.tasks if task.mark == "open"}, seed


def test_a_question_parks_the_task_and_its_followers_and_the_rest_go_on():
    plan = plan_of(Task("a", "a", 1), Task("b", "b", 2, after=["a"]), Task("c", "c", 3))
    halt = Halt(status="needs_you", reason="question", summary="")
    records = {plan.tasks[0].key: Record(id="a", title="a", stage="working", halt=halt)}
    assert [step.task.id for step in schedule.choose(plan, header_at(""), records, (), 4)] == ["c"]


def test_case_78_finished_work_still_lands_when_no_agent_may_start():
    plan = plan_of(*(Task(name, name, 1) for name in "abc"))
    stages = zip(plan.tasks, ("working", "queued"), strict=False)
    records = {t.key: Record(id=t.id, title=t.id, stage=stage) for t, stage in stages}
    steps = schedule.choose(plan, header_at(""), records, (), 4, agents_may_start=False)
    assert [(step.task.id, step.stage) for step in steps] == [("b", "queued")]


def test_a_check_that_is_added_to_a_landed_task_is_owed():
    plan, header = plan_of(Task("a", "a", 1, checks=["old", "new"])), header_at("a")
    header.passed = [Check("all"), Check("old", "a")]
    records = {plan.tasks[0].key: Record(id="a", title="a", stage="merged")}
    assert schedule.unverified(plan, header, records) == [Check("new", "a")]
