"""Ponds: their settings, what they meet in the scene, and their bake."""
