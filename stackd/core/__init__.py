"""The pure core: events in, decisions out. No socket, file or clock."""
