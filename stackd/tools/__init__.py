"""The `stack_*` tools: their schemas and texts, and what each does to the state."""
