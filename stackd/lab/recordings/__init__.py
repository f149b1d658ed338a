"""Recorded history, in each format that can be replayed."""
