"""Checks finished motions against the set and each other. It shares no contact code with a solver."""
