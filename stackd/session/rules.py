"""The policy, with the models and token counter that it names."""

from dataclasses import dataclass, field
from typing import Any

from stackd.context.tokens import Count, estimate
from stackd.policy.model import Policy
from stackd.session.state import Session
from stackd.words.reader import Reader

_CACHED_POLICIES = 64


@dataclass
class Rules:
    policy: Policy
    """The layers that come from files."""
    reader: Reader
    count: Count = estimate
    _layered: dict[str, Policy] = field(default_factory=dict, init=False, repr=False)

    def for_session(self, session: Session) -> Policy:
        if not (session.env_check or session.env or session.settings):
            return self.policy
        values: dict[str, Any] = {"autonomy.level": "auto"} if session.env_check else {}
        values |= session.env | session.settings
        key = repr(values)
        if key not in self._layered:
            if len(self._layered) >= _CACHED_POLICIES:
                self._layered.clear()
            self._layered[key] = self.policy.changed(values)
        return self._layered[key]
