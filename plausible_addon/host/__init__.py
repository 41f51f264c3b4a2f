"""Blender itself: its versions, its properties, and what lasts for one session."""
