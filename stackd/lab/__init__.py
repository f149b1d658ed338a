"""Working on recorded history: replay, tuning, policy cases and training."""
