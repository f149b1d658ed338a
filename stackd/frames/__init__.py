"""The tree of work."""
