"""Policy tests: cases of events, and the decisions that they should bring."""
