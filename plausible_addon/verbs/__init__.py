"""New Take, Solve, Drag, Bake and Clear, for every role.

One that fails or is cancelled changes nothing. Each returns its warnings.
"""

from .baking import bake, clear
from .checking import check
from .solving import new_take, settle, solve

__all__ = ["bake", "check", "clear", "new_take", "settle", "solve"]
