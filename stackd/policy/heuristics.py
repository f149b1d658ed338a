"""The `[heuristics.*]` keys: one table of parameters for each heuristic."""

from stackd.policy.values import Section


class Heuristics(Section):
    """The parameters of each push and pop heuristic."""
