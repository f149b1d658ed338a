"""The project's files and the commands that run in them. Standard library only, to start fast."""
