"""The policy, with the models and token counter that it names."""

from dataclasses import dataclass, field
from typing import Any

from stackd.context.tokens import Count, estimate
from stackd.policy.model import Policy
from stackd.session.state import Session
from stackd.words.reader import Reader

_CACHED_POLICIES = 64
_AUTO = {"autonomy.level": "auto"}


@dataclass
class Rules:
    policy: Policy
    """The layers that come from files."""
    reader: Reader
    count: Count = estimate
    untrusted: tuple[str, ...] = ()
    """The project's checks that are left out of the policy for want of trust."""
    _layered: dict[str, Policy] = field(default_factory=dict, init=False, repr=False)

    def for_session(self, session: Session) -> Policy:
        checked = session.env_check or (session.task.given and session.task.open)
        if not (checked or session.env or session.settings or session.run):
            return self.policy
        values: dict[str, Any] = _AUTO.copy() if checked else {}
        values |= session.env | session.settings
        if session.run:
            values |= session.run.policy | _AUTO
        key = repr(values)
        if key not in self._layered:
            if len(self._layered) >= _CACHED_POLICIES:
                self._layered.clear()
            self._layered[key] = self.policy.changed(values)
        return self._layered[key]
