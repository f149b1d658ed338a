"""`stackd run`: one task on OpenCode, with nobody at the keyboard."""
