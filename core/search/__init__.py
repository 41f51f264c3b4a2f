"""Finds the variations that meet goals, for any system that can simulate a batch of worlds."""
