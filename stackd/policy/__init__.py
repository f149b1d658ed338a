"""The policy: its keys, and how its layers combine."""
