"""What this adds to the Body role."""

from ..bodies.kit import Kit

KIT = Kit()
