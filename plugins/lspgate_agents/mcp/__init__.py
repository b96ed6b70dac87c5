"""The action table's tools over MCP."""
