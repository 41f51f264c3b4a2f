"""Convex bodies."""
