"""Rigid bodies with perturbed collisions, after Barzel, Hughes and Wood."""
