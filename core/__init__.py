"""Plausible motion in numpy alone. Nothing here knows of Blender."""
