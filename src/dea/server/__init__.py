"""MCP, and nothing else."""
