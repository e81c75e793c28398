"""The `dea` command."""
