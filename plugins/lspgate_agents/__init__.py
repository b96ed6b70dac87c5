"""Coding agents: the MCP server, their hooks, and setting both up."""
