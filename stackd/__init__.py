"""A supervisor for coding agents. The public surface is listed in docs/public-surface.md."""

__version__ = "0.2.0"
