"""Ends Here: bodies that are laid out as they must end."""
