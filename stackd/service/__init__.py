"""The daemon: it carries events to the core, and what the core changed to the store."""
