"""What stackd keeps: the SQLite database, and the mirror in each project."""
