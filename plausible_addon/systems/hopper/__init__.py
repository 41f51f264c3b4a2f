"""Hoppers in Blender."""
