"""The state of projects and sessions, and the changes to it that tools and rules share."""
