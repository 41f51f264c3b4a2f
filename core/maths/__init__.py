"""Vectors, rotations, tables of arrays and key fitting. None of it knows any physics."""
