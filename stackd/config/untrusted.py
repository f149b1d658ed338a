"""What a project's policy may change before it is trusted.

To tighten is to make stackd act less or give up sooner. A cloned repository may do that much.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from stackd.policy.model import Level


@dataclass(frozen=True)
class Rule:
    wording: str
    allows: Callable[[Any, Any], bool]
    """Given the project's value and the user's."""


_LEVELS = get_args(Level)
LOWER = Rule("may lower it", lambda new, old: new <= old)
HIGHER = Rule("may raise it", lambda new, old: new >= old)
OFF = Rule("may turn it off", lambda new, old: not new)
FEWER = Rule("may remove items", lambda new, old: set(new) <= set(old))
LOWER_LEVEL = Rule("may lower it", lambda new, old: _LEVELS.index(new) <= _LEVELS.index(old))
# For a list whose layers add up.
MORE = Rule("may add items", lambda new, old: True)
ALL_AND_MORE = Rule("may add items", lambda new, old: set(new) >= set(old))
CORE = Rule("may choose `core`", lambda new, old: new == "core")
NEEDS_TRUST = Rule("needs trust", lambda new, old: False)
USER_ONLY = Rule("never, even with trust", lambda new, old: False)

RULES = {
    "autonomy.level": LOWER_LEVEL,
    "autonomy.push_threshold": HIGHER,
    "autonomy.pop_threshold": HIGHER,
    "autonomy.heuristics": FEWER,
    "autonomy.suggest_in_context": OFF,
    "autonomy.cooldown_steps": HIGHER,
    "autonomy.continue_check_ins": OFF,
    "limits.continuations": LOWER,
    "limits.minutes": LOWER,
    "limits.tokens": LOWER,
    "limits.cost": LOWER,
    "limits.stalls": LOWER,
    "limits.same_failure": LOWER,
    "checks.commands": NEEDS_TRUST,
    # A short timeout would keep the user's own checks from ever giving a verdict.
    "checks.timeout_seconds": NEEDS_TRUST,
    "checks.baseline": NEEDS_TRUST,
    "checks.report": NEEDS_TRUST,
    "checks.protect": MORE,
    "checks.allow_test_changes": OFF,
    "guard.acts": ALL_AND_MORE,
    "guard.commands": MORE,
    "guard.allow": FEWER,
    "plan.setup": NEEDS_TRUST,
    "heuristics.*": NEEDS_TRUST,
    "waiting.background_seconds": LOWER,
    "waiting.max_seconds": LOWER,
    "waiting.poll_seconds": HIGHER,
    "waiting.rate_limit_resumes": LOWER,
    "context.total": LOWER,
    "context.ancestors": LOWER,
    "context.siblings": LOWER,
    "context.current": LOWER,
    "context.folding": OFF,
    "context.fold_min_tokens": HIGHER,
    "tools.profile": CORE,
    "subagents.enabled": OFF,
    "subagents.patterns": FEWER,
    "subagents.min_duration_ms": HIGHER,
    "subagents.min_messages": HIGHER,
    "subagents.auto_complete": OFF,
    "subagents.idle_delay_ms": HIGHER,
    "subagents.inject_parent_context": OFF,
    "subagents.propagate_summaries": OFF,
    "models.*": NEEDS_TRUST,
    "notify.*": NEEDS_TRUST,
    "store.*": USER_ONLY,
    "fleet.*": USER_ONLY,
}


def rule_for(key: str) -> Rule:
    return RULES.get(key) or RULES.get(f"{key.partition('.')[0]}.*", NEEDS_TRUST)
