"""OpenCode 1 and 2, to which stackd attaches through its plugin."""
