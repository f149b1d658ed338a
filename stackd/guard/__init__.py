"""Reading shell commands and the user's request for the acts that only the user can approve."""
