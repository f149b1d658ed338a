"""Everything that knows OpenCode from the outside: installing into it, and running it."""
