"""`stackd run`: one task on a host, with nobody at the keyboard."""
