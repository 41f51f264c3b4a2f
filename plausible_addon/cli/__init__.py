"""The `plausible` command."""
