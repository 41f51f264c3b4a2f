"""The goals of bodies, measured on rollouts."""
