"""The MCP server, through which a coding agent reviews its work and acts on the findings."""
