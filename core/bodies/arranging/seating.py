"""Seats the pieces of a rough layout: each goes straight up or down, and tips until it is steady."""

from dataclasses import replace

import numpy as np

from ...errors import require
from ...maths import rotations
from ...maths.vectors import Floats, cross, dot, floats, norm, reject, tangents, vector
from ...work import Work
from .footing import find_footing
from .layout import Layout
from .pieces import LaidPiece

_NEGLIGIBLE = 0.02  # of the gap that a layout may have
_MOST_TIPS = 40
_FALLEN = np.radians(45)  # a piece that tips further would be in another pose altogether
_LONGEST_TIP = 0.1  # radians; the gaps are taken to change evenly for so far
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 2), axis=-1).reshape(-1, 2)


def seated(layout: Layout) -> Work[list[LaidPiece]]:
    """Returns the pieces in their new poses; one that needs no change is the same object."""
    up, pieces = layout.setup.up, list(layout.pieces)
    for done, index in enumerate(layout.order):
        others = [(each, pieces[each]) for each in layout.lower_than(index)]
        # At first it is lifted out of anything below its own top.
        depth = 1.01 * float(np.ptp(dot(pieces[index].points, up)))
        for _ in range(_MOST_TIPS):
            piece = pieces[index]
            footing = find_footing(layout.setup, piece, others, depth)
            require(len(footing), f"'{piece.name}' has nothing under it. Move it over a collider.")
            arms = reject(footing.points - piece.pose.positions, up)
            slope, drop = lowest_lean(arms, footing.gaps, up)
            if piece.body.hull is None or drop - footing.gaps.min() < _NEGLIGIBLE * piece.slack:
                slope, drop = 0 * up, float(footing.gaps.min())
            if abs(drop) < _NEGLIGIBLE * piece.slack and not slope.any():
                break
            turned = rotations.multiply(
                rotations.from_turn(cross(slope, up)), piece.pose.orientations
            )
            place = vector(piece.pose.positions - drop * up)
            body = replace(piece.body, position=place, orientation=tuple(turned.tolist()))
            pieces[index], depth = LaidPiece(body, piece.arrival), min(depth, 0.2 * body.radius)
            yield done / len(pieces)
        turn = pieces[index].turn_from(layout.pieces[index].pose.orientations)
        require(
            norm(turn) < _FALLEN,
            f"'{pieces[index].name}' cannot stand that way up. Lay it down, or put something under it.",
        )
    return pieces


def lowest_lean(arms: Floats, gaps: Floats, up: Floats) -> tuple[Floats, float]:
    """Returns the slope to add to an underside that lets its centre drop furthest, and how far."""
    axes, best, reach = floats(tangents(up)), np.zeros(3), _LONGEST_TIP / 2
    for _ in range(12):
        slopes = best + reach * _GRID @ axes
        drops = (gaps + slopes @ arms.T).min(axis=1)
        best, reach = slopes[(drops - 1e-9 * norm(slopes)).argmax()], reach / 2
    return best, float(drops.max())
