"""Dice, coins and other convex props."""
