"""From the scene to plain data in SI units."""
