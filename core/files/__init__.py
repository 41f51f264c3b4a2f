"""Reads and writes text, TOML and CSV."""
