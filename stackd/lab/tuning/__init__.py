"""Tuning: what other values of a policy key would have decided."""
