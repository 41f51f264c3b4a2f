"""Skiers, divers and people on swings."""
