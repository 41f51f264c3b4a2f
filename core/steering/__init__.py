"""Finding the variations that meet goals: sampling, the local solver, and cones."""
