"""What each piece of a layout rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.scenery import Scenery
from ...maths.rows import Rows
from ...maths.vectors import Floats, Ints, dot
from ..setup import BodySetup
from .pieces import LaidPiece

_BEARING = 0.2  # the upward share of a normal, from which a surface can bear anything
_FAR = 1e4  # metres


@dataclass(frozen=True, eq=False)
class Footing(Rows):
    """Places on what is straight under a piece."""

    points: Floats  # (places, 3)
    normals: Floats  # (places, 3) of that surface, upwards
    gaps: Floats  # metres up to the piece; negative where that has sunk in
    bearers: Ints  # another piece's index, or -1 - the number of a triangle of the set

    @property
    def pieces(self) -> list[int]:
        return np.unique(self.bearers[self.bearers >= 0]).tolist()

    @property
    def triangles(self) -> Ints:
        return np.unique(-1 - self.bearers[self.bearers < 0])


def find_footing(
    setup: BodySetup, piece: LaidPiece, others: Sequence[tuple[int, LaidPiece]], depth: float
) -> Footing:
    """Looks under a piece for the set as it ends and for some numbered others, from a depth in it."""
    up, scenery = setup.up, setup.scenery
    points, normals = piece.probes
    underside = points[dot(normals, up) < -1e-3]
    found = _under(scenery, underside, up, depth, setup.end)
    colliders = scenery.collider_of[found.bearers]
    found = found.where(~np.isin(colliders, piece.body.ignores))
    tables = [replace(found, bearers=-1 - found.bearers)]
    for index, other in others:
        below = _under(other.scenery, underside, up, depth, 0.0)
        # A post may stand between the probes of what it bears.
        tops = other.probes[0][dot(other.probes[1], up) > _BEARING]
        above = _under(piece.scenery, tops, -up, depth, 0.0)
        above = replace(
            above, points=above.points - above.gaps[:, None] * up, normals=-above.normals
        )
        for table, owner, side in ((below, other, 1), (above, piece, -1)):
            own = table.where(side * dot(owner.normals[table.bearers], up) > 0)
            tables.append(replace(own, bearers=np.full(len(own), index)))
    return Footing.join(tables)


def _under(scenery: Scenery, points: Floats, up: Floats, depth: float, time: float) -> Footing:
    """Returns what is under some points. Its bearers are triangles."""
    hits = scenery.cast(points + depth * up, -up, _FAR, time)
    rows = np.flatnonzero(hits.found & (dot(hits.normals, up) > _BEARING))
    gaps = hits.times[rows] - depth
    places = points[rows] - gaps[:, None] * up
    return Footing(places, hits.normals[rows], gaps, hits.triangles[rows])
