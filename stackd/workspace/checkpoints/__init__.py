"""Saves a project's files at each round of a task, apart from the user's git."""

from stackd.workspace.checkpoints.repository import CheckpointError
from stackd.workspace.checkpoints.tasks import Checkpoints

__all__ = ["CheckpointError", "Checkpoints"]
