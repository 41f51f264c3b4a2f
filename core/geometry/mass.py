"""The centre of mass and the inertia of any mesh: closed or open, in one part or in many."""

from collections.abc import Sequence

import numpy as np

from ..maths.vectors import Floats, Ints, area_vectors, norm
from .convex import is_closed, mass_properties
from .distance_field import DistanceField

Spread = tuple[Floats, Floats]  # a centre of mass, and the (3, 3) inertia about it over the mass

_MOST_ISLANDS = 200
_FULLEST_WALL = 0.8  # the most that is solid, on average, of the cells on the surface
_ENCLOSED = 0.1  # the share of a mesh's cells that must be inside it, for it to be no shell


def shell_spread(corners: Floats) -> Spread:
    """Returns that of (triangles, 3, 3) of even thickness."""
    # The middles of a triangle's sides integrate any quadratic exactly.
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    return _point_spread(middles.reshape(-1, 3), np.repeat(norm(area_vectors(corners)), 3))


def solid_spread(
    vertices: Floats, triangles: Ints, islands: Sequence[Ints], field: DistanceField
) -> Spread:
    """Returns that of whatever the mesh encloses or, if that is nothing, of its surface."""
    nodes, shares = field.filling()
    if len(islands) <= _MOST_ISLANDS and is_closed(vertices, triangles):
        clouds = [vertices[triangles[each]].reshape(-1, 3) for each in islands]
        solids = [mass_properties(e, np.arange(len(e)).reshape(-1, 3)) for e in clouds]
        volumes, centres, inertias = map(np.array, zip(*solids, strict=True))
        # Where a mesh cuts into itself, this counts some of it twice, and is more than the field holds.
        if 1 < volumes.sum() / field.cell**3 < np.maximum(shares, _FULLEST_WALL).sum():
            centre, between = _point_spread(centres, volumes)
            return centre, between + np.average(inertias, axis=0, weights=volumes)
    if (shares == 1).mean() < _ENCLOSED:
        return shell_spread(vertices[triangles])
    return _point_spread(nodes, shares)


def _point_spread(points: Floats, masses: Floats) -> Spread:
    shares = masses / masses.sum()
    centre = shares @ points
    squares = (points - centre).T * shares @ (points - centre)
    return centre, np.trace(squares) * np.eye(3) - squares
