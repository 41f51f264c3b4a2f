"""New Take, Solve, Drag, Bake and Clear, for every role.

Each works everything out first and changes the scene last, so that one which fails or is
cancelled changes nothing. Each returns its warnings.
"""

from .baking import bake, check
from .keying import clear
from .solving import new_take, settle, solve

__all__ = ["bake", "check", "clear", "new_take", "settle", "solve"]
