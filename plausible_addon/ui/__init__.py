"""Panels, operators, the overlay and the handle. None of it holds any physics."""
