"""Balls, dice and props."""
