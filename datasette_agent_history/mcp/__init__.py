"""The tools that agents get, the same over standard input and at `/-/mcp`."""
