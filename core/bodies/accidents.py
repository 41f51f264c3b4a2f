"""The kinds of accident that happen to a body."""

from ..variations import Kind

TILT = Kind("tilt", 2)  # of the contact normal, in the frame of `vectors.tangents`
REBOUND = Kind("rebound", 1)  # of the restitution
THROW = Kind("throw", 3)  # of the velocity at release
TWIRL = Kind("twirl", 3)  # of the spin at release
