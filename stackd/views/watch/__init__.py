"""`stackd watch`: every session, live."""
