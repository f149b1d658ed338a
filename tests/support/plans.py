"""Plans in real repositories, and agents for their tasks."""

import json
import os
import subprocess
import threading
import time
from pathlib import Path

from stackd.host import sandbox
from stackd.host.plan.branch import Branch
from stackd.host.plan.git import Repository
from stackd.host.plan.merging import Merger
from stackd.host.plan.stages import Stages
from stackd.host.plan.worktrees import Worktrees
from stackd.host.scripted import bash, say
from stackd.plans import overview, readers, schedule
from stackd.plans.state import Halt, Header, Record, Span
from stackd.plans.store import Store
from stackd.policy.model import Policy

DONE = "I have done it, and it is finished."
ASKS = "Should it use Postgres or SQLite?"


def git(folder, *args):
    identity = ("-c", "user.name=user", "-c", "user.email=user@localhost")
    done = subprocess.run(["git", *identity, *args], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def files_on(folder, branch="stackd/plan"):
    names = git(folder, "ls-tree", "-r", "--name-only", branch).splitlines()
    return {name: git(folder, "show", f"{branch}:{name}") for name in names}


def titles_on(folder, branch="stackd/plan"):
    return git(folder, "log", "--reverse", "--format=%s", f"HEAD..{branch}").splitlines()


def checkout(folder):
    """All of the user's that a plan must leave as it is."""
    found = (f for f in folder.rglob("*") if f.is_file() and ".git" not in f.parts)
    own = [folder / ".git" / name for name in ("HEAD", "index", "config")]
    return {f: f.read_bytes() for f in (*found, *own)}, git(folder, "rev-parse", "HEAD")


class Queue:
    """The real stages on a real repository, with the test in each agent's place."""

    def __init__(self, root, plan, files=None, untracked=None, checks=(), **policy):
        self.project = root / "project"
        sandbox.make_project(self.project, {"plan.md": plan, **(files or {})}, dict(os.environ))
        for name, text in (untracked or {}).items():
            (self.project / name).write_text(text)
        self.plan, self.records = readers.read(self.project / "plan.md"), {}
        self.repository, never = Repository(self.project), threading.Event()
        self.branch = Branch(self.repository, "stackd/plan", self.plan.file)
        self.store = Store.of(self.plan.file, self.project, "stackd/plan")
        self.header = Header(file="", project="", branch="", host="", checks=list(checks))
        self.header.tip = self.repository.find("HEAD")
        self.branch.move("", self.header.tip)
        rules = Policy().changed({key.replace("_", ".", 1): v for key, v in policy.items()})
        self.worktrees = Worktrees(
            self.repository, self.plan.file, rules, (), self.store.folder, never
        )
        folder = self.store.folder / "merge"
        self.merger = Merger(self.repository, self.worktrees, self.branch, rules, folder, never)
        self.stages = Stages(self.store, self.worktrees, self.merger, rules, never)

    def start(self, *names):
        for task in map(self.plan.by_id.get, names):
            folder = str(self.store.folder / "work" / task.key)
            record = self.records[task.key] = Record(id=task.id, title=task.title, worktree=folder)
            self.stages.prepare(task, record, self.header.tip)

    def record(self, name):
        return self.records[self.plan.by_id[name].key]

    def folder(self, name):
        return Path(self.record(name).worktree)

    def work(self, name, command):
        """Do the agent's work, try its merge, and land it or send it back."""
        task = self.plan.by_id[name]
        if task.key not in self.records:
            self.start(name)
        record = self.record(name)
        subprocess.run(["sh", "-ec", command], cwd=record.worktree, check=True)
        checks = schedule.required(self.plan, self.header, self.records, task)
        self.stages.merge(task, record, self.header.tip, checks)
        if record.stage == "returning":
            self.stages.start_merge(record)
        elif record.stage == "passed":
            self.branch.move(self.header.tip, record.candidate.commit)
            schedule.note_landing(self.header, record)
        return record


def checklist(**tasks):
    """Each value is the task's `after`. Its check is that its own file exists."""
    return "".join(
        f"- [ ] Make {name}\n  id: {name}\n  after: {after or 'none'}\n"
        f"  check: `test -f {name}.txt`\n"
        for name, after in tasks.items()
    )


def does(command, on=None, **options):
    """An agent that runs a command for each message, and then reports.

    `on` maps words of a message to the command, or the reply, that answers them.
    """

    def answer(request):
        if "<ran>" in request.last and "approval" not in request.last:
            return say(DONE)
        step = next((step for words, step in (on or {}).items() if words in request.last), command)
        return (bash(f"{step}; echo '<ran>'") if isinstance(step, str) else step).but(**options)

    return answer


def agent(host, name, steps=None, **options):
    steps = steps or does(f"echo $STACKD_TASK > {name}.txt", **options)
    return host.model.script(steps, when=f"Task {name}:")


def run_command(host, *flags):
    return host.stackd_command("plan", "run", "plan.md", "--host", host.name, "--json", *flags)


def run(host, *flags, **options):
    """The JSON, with its tasks by id, and the text for people as `said`."""
    done = host.execute(*run_command(host, *flags), check=False, timeout=170, **options)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert result["exit_status"] == done.returncode
    return result | {"tasks": {task["id"]: task for task in result["tasks"]}, "said": done.stderr}


def statuses(result):
    return {name: task["status"] for name, task in result["tasks"].items()}


def a_night(project):
    """Store what a run leaves: two tasks landed, a question, a stuck task and one not started."""
    file = project / "plan.md"
    file.write_text(checklist(first="", second="first", ask="first", stuck="", last="second, ask"))
    plan, kept = readers.read(file), Store.of(file, project, "stackd/plan")
    header = Header(file=str(file), project=str(project), branch="stackd/plan", host="codex")
    header.flags = ["--jobs=2"]
    question = "Which?\n1. <b>TOML</b>\n2. YAML"
    asked = Halt(status="needs_you", reason="question", summary="It asks.", question=question)
    stalled = Halt(status="stuck", reason="stalled", summary="It made no progress.")
    landed = {"stage": "merged", "commit": "c0ffee" * 6, "proof": "proven"}
    ends = (
        landed,
        landed,
        {"stage": "working", "halt": asked},
        {"stage": "working", "halt": stalled},
    )
    records, began = {}, time.time() - 7200
    for task, end, minute in zip(plan.tasks, ends, (0, 32, 33, 0), strict=False):
        start = began + 60 * minute
        spans = [Span(kind="work", start=start, end=start + 1700)]
        spans += [Span(kind="merge", start=start + 1700, end=start + 1800)] * (end is landed)
        folder = str(kept.folder / "work" / task.key)
        record = Record(id=task.id, title=task.title, spans=spans, worktree=folder, **end)
        kept.save(task.key, records.setdefault(task.key, record))
    kept.save_header(header)
    night = overview.of(plan, kept, header, records, ())
    night.outcome, night.summary = "needs_you", f"The plan is not done: {night.counts}."
    overview.save(kept, night)
    return night
