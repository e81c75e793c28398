"""The tools from a shell: a thin client, and a background server for each project."""
