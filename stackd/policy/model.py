"""The policy's keys, with their defaults and meanings. The reference page is made from these."""

import hashlib
from functools import cached_property
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator

from stackd.policy.fleet import Fleet
from stackd.policy.heuristics import Heuristics
from stackd.policy.values import (
    Amount,
    Lower,
    Percent,
    Positive,
    Section,
    Whole,
    check_command,
    command_pattern,
    glob,
    pattern,
)

Level = Literal["manual", "suggest", "auto"]
Heuristic = Literal[
    "failure_boundary",
    "context_switch",
    "complexity",
    "duration",
    "goal_completion",
    "stagnation",
    "context_overflow",
]
Act = Literal["push", "publish", "release", "deploy", "drop_database"]


class Autonomy(Section):
    """How far stackd acts."""

    level: Annotated[Level, Lower] = "suggest"
    """`manual` only answers tools, `suggest` also advises, and only `auto` acts."""
    push_threshold: Percent = 70
    """The score at which the strongest push heuristic fires."""
    pop_threshold: Percent = 80
    """The score at which the strongest pop heuristic fires."""
    heuristics: tuple[Annotated[Heuristic, Lower], ...] = get_args(Heuristic)
    """The heuristics that may fire."""
    suggest_in_context: bool = True
    """Whether advice is shown to the agent, and not only recorded."""
    cooldown_steps: Positive = 20
    """Steps before a heuristic fires again for the same frame."""
    continue_check_ins: bool = True
    """Whether a check-in such as "Proceed to step 3?" is continued."""


class Limits(Section):
    """When `auto` gives up. Subagents count, and only your own message renews a limit."""

    continuations: Whole = 50
    """Continuations for one message of yours."""
    minutes: Amount = 240
    """Minutes of work for one message of yours."""
    tokens: Positive = 10_000_000
    """Tokens for one message of yours, without those read from the provider's cache."""
    cost: Amount = 25
    """Dollars for one message of yours, as the host counts them."""
    stalls: Positive = 3
    """Continuations, or compactions, in a row that may bring no progress."""
    same_failure: Positive = 5
    """Continuations for which the same tests may fail in the same way, whatever is edited."""


class Checks(Section):
    """Commands whose exit status 0 means "done"."""

    commands: tuple[Annotated[str, AfterValidator(check_command)], ...] = ()
    """Run in the project's root when a turn that changed files ends. Layers add up."""
    timeout_seconds: Amount = 600
    """When a check is killed."""
    baseline: bool = True
    """Whether your checks run once before the agent's first change. Only so is a task `proven`."""
    report: str = ""
    """The JUnit XML or TAP file that your checks write, for a runner that stackd does not know."""
    protect: tuple[Annotated[str, AfterValidator(glob)], ...] = ()
    """Files that the agent must leave as they are, written as in `.gitignore`. Layers add up."""
    allow_test_changes: bool = False
    """Whether a check counts without being run again on its own files as they were."""


class Guard(Section):
    """Commands that are refused after a continuation, unless your request names their act."""

    acts: tuple[Annotated[Act, Lower], ...] = get_args(Act)
    """The acts whose built-in commands are refused."""
    commands: tuple[Annotated[str, AfterValidator(command_pattern)], ...] = ()
    """More commands to refuse, such as `"make migrate"`. Layers add up."""
    allow: tuple[Annotated[str, AfterValidator(command_pattern)], ...] = ()
    """Commands that are never refused, such as `"kubectl apply --context=kind-*"`."""


class Plans(Section):
    """Running a plan."""

    setup: str = ""
    """A shell command that makes a new worktree ready for work and checks, such as `npm ci`."""


class Waiting(Section):
    """Waiting that spends no tokens."""

    background_seconds: Amount = 1800
    """How long a stop waits for the session's background work."""
    max_seconds: Amount = 3600
    """The longest `stack_wait`, and the longest wait after a rate limit."""
    poll_seconds: Amount = 15
    """How often `stack_wait` runs its command."""
    rate_limit_resumes: Whole = 0
    """How often, for one message of yours, a turn that a rate limit ended is resumed."""


class Context(Section):
    """Token budgets for the frame context, and folding."""

    total: Positive = 4000
    """Tokens for the whole context."""
    ancestors: Whole = 1500
    """Tokens for the frames above the current one."""
    siblings: Whole = 1500
    """Tokens for finished frames beside the current one."""
    current: Positive = 800
    """Tokens for the current frame."""
    folding: bool = True
    """Whether a popped frame's messages are replaced by its results in later requests."""
    fold_min_tokens: Whole = 1000
    """The smallest saving that is worth a fold."""


class Tools(Section):
    """What the agent is offered. The host reads this when it starts."""

    profile: Annotated[Literal["full", "core"], Lower] = "full"
    """`core` offers only the frame tools, for small models."""


class Subagents(Section):
    """Frames for the host's subagents."""

    enabled: bool = True
    """Whether subagents get frames."""
    patterns: tuple[Annotated[str, AfterValidator(pattern)], ...] = ("subagent", r"\[Task\]")
    """A child session whose title matches one of these RE2 expressions gets a frame at once."""
    min_duration_ms: Whole = 60_000
    """How long any other child session must run to earn a frame."""
    min_messages: Whole = 3
    """How many messages it must also have."""
    auto_complete: bool = True
    """Whether a subagent's frame completes when the subagent has stopped."""
    idle_delay_ms: Whole = 5000
    """How long it must have been idle for that, unless its caller has its report."""
    inject_parent_context: bool = True
    """Whether a subagent is shown the frames above it."""
    propagate_summaries: bool = True
    """Whether a subagent's summary is shown in its caller's context."""


class Models(Section):
    """Other model files than the shipped ones, relative to the policy file."""

    last_words: str = ""
    """The model that reads an agent's last words."""
    task_switch: str = ""
    """The model that reads whether your message starts another task."""
    gave_up: str = ""
    """The model that reads whether an agent has given up."""


class Notify(Section):
    """Telling you that a session has ended."""

    command: str = ""
    """A shell command, run on the host's side with the details in `STACKD_*` variables."""


class Store(Section):
    """How long history is kept. Read from your own policy only."""

    keep_days: Amount = 30
    """Sessions idle for longer are forgotten."""
    max_megabytes: Amount = 512
    """Past this size, the oldest events go first."""


class Policy(Section):
    autonomy: Autonomy = Autonomy()
    limits: Limits = Limits()
    checks: Checks = Checks()
    guard: Guard = Guard()
    plan: Plans = Plans()
    heuristics: Heuristics = Heuristics()
    waiting: Waiting = Waiting()
    context: Context = Context()
    tools: Tools = Tools()
    subagents: Subagents = Subagents()
    models: Models = Models()
    notify: Notify = Notify()
    store: Store = Store()
    fleet: Fleet = Fleet()

    @cached_property
    def revision(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def changed(self, values: dict[str, Any]) -> "Policy":
        """A copy with the values of dotted keys, such as `autonomy.level`, replaced."""
        data = self.model_dump()
        for key, value in values.items():
            *sections, name = key.split(".")
            table = data
            for section in sections:
                table = table.setdefault(section, {})
            table[name] = value
        return Policy.model_validate(data)
