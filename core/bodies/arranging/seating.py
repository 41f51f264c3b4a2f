"""How far the pieces of a rough layout must go up or down to rest on what is under them."""

from dataclasses import replace

import numpy as np

from ...errors import require
from ...maths.vectors import Floats, dot, vector
from ...work import Work
from .footing import find_footing
from .layout import Layout
from .pieces import LaidPiece

_NEGLIGIBLE = 2e-5  # metres


def seating_shifts(layout: Layout) -> Work[Floats]:
    """Returns (pieces, 3) metres. A piece is lifted out of anything that is below its own top."""
    up, pieces = layout.setup.up, list(layout.pieces)
    shifts = np.zeros((len(pieces), 3))
    for index in layout.order:
        piece = pieces[index]
        others = [(each, pieces[each]) for each in layout.lower_than(index)]
        height = float(np.ptp(dot(piece.points, up)))
        gaps = find_footing(layout.setup, piece, others, 1.01 * height).gaps
        require(len(gaps), f"'{piece.name}' has nothing under it. Move it over a collider.")
        if abs(gaps.min()) > _NEGLIGIBLE:
            shifts[index] = -gaps.min() * up
            body = replace(piece.body, position=vector(piece.pose.positions + shifts[index]))
            pieces[index] = LaidPiece(body, piece.arrival)
        yield index / len(pieces)
    return shifts
