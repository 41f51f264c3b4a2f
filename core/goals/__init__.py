"""What must hold in a take: one table of kinds, and one measure for each."""
