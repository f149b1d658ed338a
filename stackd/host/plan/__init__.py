"""`stackd plan run`: a supervised run for each task, and the queue that lands their work."""
