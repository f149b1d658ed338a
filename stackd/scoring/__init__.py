"""The push and pop heuristics: scores from 0 to 100, from events alone."""
