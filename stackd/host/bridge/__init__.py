"""What the hosts share that have hooks and MCP, and no plugins.

One process lives as long as the host. It is an MCP server (`mcp`), which offers the `stack_*` tools
and takes the hooks as calls of one more tool, so that no step has to start a process.
A host's package subclasses `adapter.Adapter`, and its install writes what `commands` gives.
"""
